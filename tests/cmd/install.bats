#!/usr/bin/env bats
# What is installed: the files, the manual, completion, and the commands that describe a build.
load ../support/helpers
load ../support/live

commands() { sonde --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'; }

setup_file() {
	"$ROOT/packaging/install" "$SONDE" "$BATS_FILE_TMPDIR/my prefix"
	export PREFIX="$BATS_FILE_TMPDIR/my prefix"
	export PATH=$PREFIX/bin:$PATH
}

@test "make install puts everything under DESTDIR and PREFIX" {
	run -0 make --no-print-directory -C "$ROOT" -n install DESTDIR=/stage PREFIX=/opt/x
	has '"/stage/opt/x"'
	"$PREFIX/bin/sonde" --version
	ls "$PREFIX"/share/doc/sonde/{README.md,from-perf.md,shop.c}
}

@test "links between the installed pages lead somewhere" {
	local link
	cd "$PREFIX/share/doc/sonde"
	while read -r link; do
		ls -d "$link"
	done < <(grep -ohP '\]\(\K(?!http)[^)#]+' ./*.md)
}

@test "each command has a page, which names each of its options" {
	local command option other page
	for command in $(commands); do
		page=$(sed 's/\\//g' "$PREFIX/share/man/man1/sonde-$command.1")
		grep -q "fB${command}f" <(sed 's/\\//g' "$PREFIX/share/man/man1/sonde.1")
		while read -r option other; do
			[[ $page == *"fB$option"* || ($other && $page == *"fB$other"*) ]] ||
				{ echo "sonde-$command.1 lacks $option $other" && false; }
		done < <(sonde help "$command" | sed -nE 's/^  ((-.), |    )(--[a-z-]+).*/\3 \2/p')
	done
}

@test "the Debian package is clean, and its program works" {
	need_command dpkg-shlibdeps
	need_command lintian
	[[ $(ldd "$SONDE") != *san.so* ]] || skip "a sanitized build is not packaged"
	"$ROOT/packaging/make-deb" "$SONDE" .
	lintian --fail-on error,warning,info sonde_*.deb
	dpkg-deb -x sonde_*.deb root
	ls root/usr/share/{man/man1/sonde-record.1.gz,zsh/vendor-completions/_sonde}
	need_perf_events
	run -0 root/usr/bin/sonde test unwind
	has ": Ok"
}

@test "commands, flags and events are offered, and nothing in the workload's place" {
	run -0 sonde complete bui
	[[ $(cut -f 1 <<<"$output" | xargs) == "buildid-list buildid-cache" ]]
	run -0 sonde complete record --call
	matches $'^--call-graph\t'
	run -0 sonde complete stat -e task-clock,cpu-cl
	[[ $output == task-clock,cpu-clock ]]
	run -0 sonde complete record --event=cpu-cl
	[[ $output == --event=cpu-clock ]]
	run -0 sonde complete record ls --
	[[ ! $output ]]
}

# completes SHELL TYPED WANTED: presses Tab in a terminal, and looks at the line.
completes() {
	local share=$PREFIX/share start
	need_command tmux
	need_command "$1"
	case $1 in
	bash) start=(bash --noprofile --rcfile "$share/bash-completion/completions/sonde") ;;
	zsh)
		echo "fpath=(\$PREFIX/share/zsh/site-functions \$fpath); autoload compinit; compinit -u" >.zshrc
		start=(zsh -d)
		;;
	fish)
		mkdir -p .local/share/fish/generated_completions
		start=(env "XDG_DATA_DIRS=$share" fish -C 'set fish_autosuggestion_enabled 0')
		;;
	esac
	terminal has-session 2>/dev/null || terminal new-session -d -x 200 "${start[@]}" 3>&-
	await screen_has '[#$%>] *$'
	terminal send-keys C-u C-l
	terminal send-keys -l "$2"$'\t'
	await screen_has "$3" || { terminal capture-pane -p && false; }
	terminal send-keys C-u
}

terminal() { tmux -f /dev/null -S "$BATS_TEST_TMPDIR/terminal" "$@"; }
screen_has() { terminal capture-pane -p | grep -qE -- "$1"; }

clean_up() { terminal kill-server 2>/dev/null || true; }

completes_everything() {
	cp "$(build located gcc -O1 -g located.c)" 'an app'
	touch unusual.data
	completes "$1" 'sonde doc' 'sonde doctor'
	completes "$1" 'sonde record --call-g' 'record --call-graph'
	completes "$1" 'sonde script -i unus' '-i unusual.data'
	completes "$1" 'sonde stat --event=cs,cpu-cl' '--event=cs,cpu-clock'
	completes "$1" "sonde probe -x 'an app' spin=hidden_s" ' spin=hidden_spin'
	[[ ! -r $TRACEFS/events/sched ]] ||
		completes "$1" 'sonde record -e sched:sched_swit' '-e sched:sched_switch'
}

@test "bash completes commands, flags, files, events and functions" { completes_everything bash; }
@test "zsh completes commands, flags, files, events and functions" { completes_everything zsh; }
@test "fish completes commands, flags, files, events and functions" { completes_everything fish; }

@test "check feature answers as perf's scripts expect" {
	run -0 as_perf check feature -q libtraceevent
	[[ ! $output ]]
	run -0 sonde check feature dwarf,have_libelf_support
	has "dwarf: [ on  ]  # HAVE_DWARF_SUPPORT"
	run -1 sonde check feature dwarf,libpython
	has "libpython: [ OFF ]"
	run -1 sonde check feature dwarv
	has "Unknown feature 'dwarv'"
	run -129 sonde check
	run -0 sonde version --build-options
	has "zstd: [ on  ]"
}

@test "with no command, the commands are listed" {
	run -1 --separate-stderr as_perf
	matches $'\n  record '
}

@test "doctor's answers are the machine's, and each lack has a fix" {
	run -0 sonde doctor
	[[ $(grep -A1 ' no: ' <<<"$output" | grep -c ' fix: ') == $(grep -c ' no: ' <<<"$output") ]]
	matches "debuginfod +no: "
	if [[ -e /sys/kernel/btf/vmlinux ]]; then matches 'BTF\) +yes'; else matches 'BTF\) +no'; fi
	need_uprobes
	matches "Probes in programs +yes"
	matches "Engine for --probe +(bpf|tracefs), since "
	[[ $(sonde trace -v --probe malloc true 2>&1) == *"engine: ${BASH_REMATCH[1]}"* ]]
	[[ -e $TRACEFS/kprobe_events ]] || matches "in the kernel +no: .*CONFIG_KPROBE_EVENTS"
	HOME=/proc/none run -0 sonde doctor
	matches "cache +no: cannot write to /proc/none"
}
