#include "probe/probe_binary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "probe/blacklist.h"
#include "probe/code.h"

#define MOST_LINKS 40 /* as in the kernel */

/* Links on the way must be followed as that process would follow them. openat2 could do that, but
 * only from Linux 5.6 on. */
static struct error *resolve_under(struct arena *arena, const char *root, const char *path,
				   const char **out)
{
	struct stat info;
	if (stat(root, &info) != 0)
		return error_errno(errno, "cannot open %s", root);
	const char *found = root;
	char *rest = arena_strdup(arena, path);
	int links = 0;
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (!strcmp(name, "..") && strcmp(found, root) != 0)
			found = path_folder(arena, found);
		if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		const char *next = arena_printf(arena, "%s/%s", found, name);
		if (lstat(next, &info) != 0)
			return error_errno(errno, "cannot open %s under %s", path, root);
		if (!S_ISLNK(info.st_mode)) {
			found = next;
			continue;
		}
		const char *link = file_read_link(arena, AT_FDCWD, next);
		if (!link || ++links > MOST_LINKS)
			return error_errno(link ? ELOOP : errno, "cannot open %s under %s", path,
					   root);
		found = link[0] == '/' ? root : found;
		rest = arena_printf(arena, "%s/%s", link, rest ?: "");
	}
	*out = found;
	return NULL;
}

static struct error *refuse_path(const char *path, int number)
{
	struct error *err = error_errno(number, "cannot open %s", path);
	if (number != ENOENT || strchr(path, '/'))
		return err;
	return error_hint(err,
			  "-x takes a path: 'command -v' gives a program's, and 'ldd' a library's");
}

static struct error *open_program(struct probe_binary *probed, struct search *search)
{
	const struct probe_binary_options *options = &probed->options;
	if (options->namespace_pid) {
		search->root =
			arena_printf(&probed->arena, "/proc/%d/root", options->namespace_pid);
		TRY(resolve_under(&probed->arena, search->root, options->path, &probed->name));
	} else if (starts_with(options->path, "/proc/") &&
		   !starts_with(options->path, "/proc/self")) {
		probed->name = options->path; /* its own name may lead elsewhere, or nowhere */
	} else {
		AUTO_FREE char *absolute = realpath(options->path, NULL);
		if (!absolute)
			return refuse_path(options->path, errno);
		probed->name = arena_strdup(&probed->arena, absolute);
	}
	TRY(binary_open(probed->name, search, &probed->bin));
	if (binary_is_relocatable(probed->bin))
		return error_hint(error_new(ERR_INVALID,
					    "%s is an object file, not a program or a library",
					    probed->name),
				  "name a kernel module with -m");
	return NULL;
}

static struct error *open_kernel(struct probe_binary *probed, const struct search *search,
				 const char *release)
{
	struct build_id running = running_kernel_build_id(NULL);
	bool any_will_do = search->vmlinux && !probed->options.must_be_running;
	probed->name = "the kernel";
	struct error *err = vmlinux_find(any_will_do ? &(struct build_id){ 0 } : &running, release,
					 search, &probed->bin);
	if (search->vmlinux && err)
		return err;
	probed->no_dwarf = error_wrap(err, "Failed to find the path for the kernel");
	probed->is_running = !any_will_do || build_id_equal(&running, binary_build_id(probed->bin));
	return NULL;
}

static struct error *open_module(struct probe_binary *probed, const struct search *search,
				 const char *release)
{
	const char *given = probed->options.module;
	probed->name = module_name(&probed->arena, given);
	struct build_id loaded = running_kernel_build_id(probed->name);
	probed->is_running =
		access(arena_printf(&probed->arena, "/sys/module/%s/initstate", probed->name),
		       F_OK) == 0;
	if (!strchr(given, '/') && !is_module_file(given)) {
		probed->no_dwarf = module_find(given, &loaded, release, search, &probed->bin);
		return probed->is_running ? NULL : TAKE(probed->no_dwarf);
	}
	TRY(binary_open(given, search, &probed->bin));
	if (!loaded.size || build_id_equal(&loaded, binary_build_id(probed->bin)))
		return NULL;
	probed->is_running = false;
	return probed->options.must_be_running
		       ? error_new(ERR_INVALID, "%s does not match the module %s that is loaded",
				   given, probed->name)
		       : NULL;
}

struct error *probe_binary_open(const struct probe_binary_options *options,
				struct probe_binary **out)
{
	AUTO(probe_binary) *probed = NEW(struct probe_binary);
	probed->options = *options;
	probed->kind = options->path	 ? PROBED_USER
		       : options->module ? PROBED_MODULE
					 : PROBED_KERNEL;
	struct search search = { .symfs = options->symfs,
				 .vmlinux = options->vmlinux,
				 .debug_folders = options->debug_folders };
	struct utsname system;
	uname(&system);
	if (probed->kind == PROBED_USER)
		TRY(open_program(probed, &search));
	else
		TRY((options->module ? open_module : open_kernel)(probed, &search, system.release));

	const char *file = probed->bin ? binary_path(probed->bin) : "/proc/kallsyms";
	log_debug("Using %s for symbols", file);
	probed->arch = probed->bin ? binary_arch(probed->bin) : arch_host();
	if (!probed->arch)
		return error_new(ERR_UNSUPPORTED,
				 "%s is for an architecture that sonde does not know", file);
	if (options->must_be_running && probed->arch != arch_host() &&
	    probed->arch != arch_host()->compat)
		return error_hint(error_new(ERR_INVALID, "%s is for %s, and this machine is %s",
					    file, probed->arch->name, arch_host()->name),
				  "sonde probe -D prints a definition to take there");
	probed->program.types.word_size = probed->arch->word_size;
	probed->program.types.uses_btf = probed->is_running;
	probed->program.types.btf_module = probed->kind == PROBED_MODULE ? probed->name : NULL;
	*out = TAKE(probed);
	return NULL;
}

void probe_binary_free(struct probe_binary *probed)
{
	if (!probed)
		return;
	program_drop(&probed->program);
	binary_free(probed->bin);
	error_free(probed->no_dwarf);
	kallsyms_free(probed->kallsyms);
	blacklist_free(probed->blacklist);
	code_free(probed->code);
	arena_drop(&probed->arena);
	free(probed);
}

const struct kallsyms *probe_binary_kallsyms(struct probe_binary *probed)
{
	if (!probed->kallsyms)
		error_tolerate(kallsyms_load("/proc/kallsyms", &probed->kallsyms));
	return probed->kallsyms;
}

const struct symbols *probe_binary_symbols(struct probe_binary *probed)
{
	static const struct symbols none;
	if (probed->bin)
		return binary_symbols(probed->bin);
	const struct kallsyms *kallsyms = probe_binary_kallsyms(probed);
	const struct symbols *symbols =
		kallsyms ? kallsyms_symbols(kallsyms, probed->options.module) : NULL;
	return symbols ? symbols : &none;
}

static const struct symbol *find_named(const struct symbols *symbols, const char *name)
{
	vec_each (symbol, symbols) {
		if (symbol->name[0] == name[0] && strcmp(symbol->name, name) == 0)
			return symbol;
	}
	return NULL;
}

const struct symbol *probe_binary_symbol_named(struct probe_binary *probed, const char *name)
{
	return find_named(probe_binary_symbols(probed), name);
}

const struct symbol *probe_binary_text_start(struct probe_binary *probed)
{
	if (!probed->text_start) {
		/* Where the two differ, kallsyms may leave _text out. */
		const struct symbol *text = probe_binary_symbol_named(probed, "_text");
		const struct symbol *stext = probe_binary_symbol_named(probed, "_stext");
		probed->text_start =
			text && stext && text->address == stext->address ? text : stext;
	}
	return probed->text_start;
}

uint64_t probe_binary_kernel_slide(struct probe_binary *probed)
{
	const struct symbol *own =
		probed->bin && probed->is_running ? probe_binary_text_start(probed) : NULL;
	const struct kallsyms *kallsyms = own ? probe_binary_kallsyms(probed) : NULL;
	const struct symbol *running =
		kallsyms ? find_named(kallsyms_symbols(kallsyms, NULL), own->name) : NULL;
	return running && running->address ? running->address - own->address : 0;
}

const char *probe_binary_module_with(struct probe_binary *probed, const char *function)
{
	AUTO(text) modules = { 0 };
	if (!error_tolerate(file_read("/proc/modules", &modules)) || !probe_binary_kallsyms(probed))
		return NULL;
	for (char *rest = text_string(&modules), *line; (line = next_line(&rest));) {
		const char *name = strsep(&line, " ");
		const struct symbols *symbols = kallsyms_symbols(probed->kallsyms, name);
		if (symbols && find_named(symbols, function))
			return arena_strdup(&probed->arena, name);
	}
	return NULL;
}

static struct error *explain_absence(const struct probe_binary *probed)
{
	struct error *err = error_new(ERR_NOT_FOUND, "The %s file has no debug information",
				      binary_path(probed->bin));
	if (probed->kind != PROBED_USER)
		return error_hint(
			err,
			"install the kernel's debug package (linux-image-$(uname -r)-dbg on Debian), or build with CONFIG_DEBUG_INFO");
	if (starts_with(path_base(probed->name), "libc.so"))
		return error_hint(err,
				  "install libc6-dbg (Debian, Ubuntu) or glibc-debuginfo (Fedora)");
	return error_hint(
		err,
		"build it with -g, install its -dbgsym or -debuginfo package, or set DEBUGINFOD_URLS\n"
		"--debug-dir names a folder that has its debug file\n"
		"symbols and registers work without: FUNCTION first=%%%s",
		arch_reg(probed->arch, probed->arch->convention.arguments[0])->fetch_name);
}

bool probe_binary_has_dwarf(struct probe_binary *probed)
{
	if (probed->bin && !probed->tried_dwarf) {
		probed->tried_dwarf = true;
		if (!binary_debug_file(probed->bin)) {
			probed->no_dwarf = explain_absence(probed);
			return false;
		}
		binary_prefetch_dwarf(probed->bin);
		binary_symbols(probed->bin); /* meanwhile */
		probed->program.types.library_paths = probed->options.libraries;
		probed->no_dwarf = program_load(probed->bin, &probed->program);
	}
	return probed->program.info;
}

struct error *probe_binary_need_dwarf(struct probe_binary *probed)
{
	if (probe_binary_has_dwarf(probed))
		return NULL;
	const struct error *why = probed->no_dwarf;
	struct error *err = error_new(why->kind, "%s", why->text);
	return why->hint ? error_hint(err, "%s", why->hint) : err;
}

bool probe_binary_prototype(struct probe_binary *probed, const char *function,
			    struct prototype *out)
{
	return prototype_from_btf(&probed->program.types, function, out);
}

static void add_option(struct text *command, const char *option, const char *operand)
{
	if (!operand)
		return;
	text_printf(command, " %s ", option);
	text_add_shell_word(command, operand);
}

struct error *probe_binary_hint_listing(const struct probe_binary *probed, struct error *err,
					const char *advice, const char *option, const char *operand)
{
	AUTO(text) options = { 0 };
	if (probed->kind == PROBED_USER)
		add_option(&options, "-x", probed->name);
	else if (probed->kind == PROBED_MODULE)
		add_option(&options, "-m", probed->options.module);
	else
		add_option(&options, "-k", probed->options.vmlinux);
	vec_each (folder, &probed->options.debug_folders)
		add_option(&options, "--debug-dir", *folder);
	add_option(&options, option, operand);
	return error_hint(err, "%s: sonde probe%s", advice, text_string(&options));
}

/* Appends `folder` with `path`, then with ever shorter ends of it of at least `least` parts. */
static void add_ends(struct arena *arena, const char *folder, const char *path, size_t least,
		     struct strings *out)
{
	size_t before = out->count;
	for (const char *end = path; end; end = strchr(end + 1, '/'))
		vec_push(out, arena_printf(arena, "%s/%s", folder, end));
	out->count = MAX(out->count + 1 - least, before + 1);
}

struct error *probe_binary_read_source(struct probe_binary *probed, const char *path,
				       struct text *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	if (probed->options.source_tree)
		add_ends(&scratch, probed->options.source_tree, path, 1, &places);
	if (binary_search(probed->bin)->root)
		vec_push(&places,
			 arena_printf(&scratch, "%s/%s", binary_search(probed->bin)->root, path));
	vec_push(&places, path);
	/* Distributions record relative paths, to be used from an unpacked source package. */
	if (path[0] != '/' || probed->kind != PROBED_USER)
		add_ends(&scratch, ".", path, 2, &places);
	vec_each (place, &places) {
		if (error_tolerate(file_read_source(*place, out)))
			return NULL;
	}
	return error_hint(error_new(ERR_NOT_FOUND, "Failed to find source file path: %s", path),
			  "name the folder that holds the source with -s");
}
