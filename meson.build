project('sonde', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0',
	default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments(
	'-D_GNU_SOURCE', '-DSONDE_VERSION="@0@"'.format(meson.project_version()),
	cc.get_supported_arguments(
		'-Wshadow', '-Wconversion', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
		'-Wvla', '-Wundef', '-Wwrite-strings', '-Wimplicit-fallthrough', '-Wpointer-arith',
		'-Wno-missing-field-initializers'),
	language: 'c')
add_project_arguments('-fstack-protector-strong', language: 'c')
add_project_link_arguments('-Wl,-z,relro,-z,now', '-Wl,--build-id', '-Wl,--gc-sections', language: 'c')
if get_option('static')
	add_project_arguments('-DSONDE_STATIC', language: 'c')
	add_project_link_arguments('-static-pie', language: 'c')
endif
if get_option('fuzz')
	add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# libdebuginfod and Capstone are not among them: they are loaded when they are needed.
libraries = [
	dependency('threads'),
	dependency('libelf'),
	dependency('libdw'),
	dependency('libtraceevent', include_type: 'system'),
	dependency('libbpf'),
	# Shared, it would load a dozen libraries at every start. Static, and with --gc-sections,
	# it needs only the compressors that follow.
	cc.find_library('archive', static: true),
	dependency('libzstd'),
	dependency('liblzma'),
	dependency('libdeflate'),
	dependency('zlib'),
	dependency('ncursesw', include_type: 'system'),
	cc.find_library('iberty'),
	cc.find_library('md', static: true),
	cc.find_library('m'),
	cc.find_library('bz2'),
	declare_dependency(link_args: '-lm'),
]
if get_option('static') or get_option('prefer_static')
	libraries += declare_dependency(compile_args: '-DSONDE_LINKS_CAPSTONE',
		dependencies: cc.find_library('capstone', static: true))
endif

configure_file(output: 'syscall_list.inc', capture: true,
	command: [find_program('scripts/list-syscalls'), cc.cmd_array()])
foreach text : ['flame.js', 'flame.css']
	configure_file(input: 'src/export' / text, output: text + '.inc', capture: true,
		command: [find_program('scripts/quote-text'), '@INPUT@'])
endforeach

list_files = find_program('scripts/list-sources')
includes = include_directories('src')
core = declare_dependency(
	link_with: static_library('sonde',
		run_command(list_files, 'library', check: true).stdout().split(),
		include_directories: includes, dependencies: libraries),
	include_directories: includes, dependencies: libraries)

# `sonde test` unwinds through these functions, and needs their names when sonde is stripped.
executable('sonde', 'src/cmd/main.c',
	link_args: '-Wl,--export-dynamic-symbol=sonde_chain_*',
	dependencies: core)

executable('cheap-hits', 'bench/cheap_hits.c', dependencies: core, build_by_default: false)

cmocka = dependency('cmocka', required: false)
if cmocka.found()
	unit_tests = []
	foreach source : run_command(list_files, 'unit-tests', check: true).stdout().split()
		unit_tests += executable(source.underscorify(), source,
			include_directories: 'tests/support', dependencies: [core, cmocka],
			build_by_default: false)
	endforeach
	alias_target('unit-tests', unit_tests)
endif

if get_option('fuzz')
	foreach source : run_command(list_files, 'fuzzers', check: true).stdout().split()
		executable('fuzz-' + import('fs').stem(source), source, dependencies: core,
			c_args: '-Wno-missing-prototypes', link_args: '-fsanitize=fuzzer',
			build_by_default: false)
	endforeach
endif
