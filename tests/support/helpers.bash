# What every command test shares. Each test runs in an empty folder that is also its HOME.
# shellcheck shell=bash
bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
PROGRAMS=$ROOT/tests/programs
SHARED=${SONDE_SHARED:-$ROOT/../shared}
TRACEFS=/sys/kernel/tracing
export ROOT PROGRAMS SHARED TRACEFS

# shellcheck source=kernel.bash
source "$ROOT/tests/support/kernel.bash"
if in_guest && [[ ! -e /run/guest/tainted ]]; then forget_kernel_state; fi

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME_OF_USER=${HOME_OF_USER:-$HOME}
	export HOME=$BATS_TEST_TMPDIR RUSTUP_HOME=${RUSTUP_HOME:-$HOME_OF_USER/.rustup}
	export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME_OF_USER/.cache}
	# Probes go in this group, or in groups that start with it, and only those are removed.
	export GROUP=sonde_test_$$
}

# A file with more to undo after each test defines its own clean_up, and never a teardown.
clean_up() { :; }

teardown() {
	local status=0
	clean_up || status=1
	remove_own_probes || status=1
	! in_guest || kernel_is_unharmed || status=1
	return "$status"
}

# tests/run runs the files that are tagged "engines" once more, with ENGINE=tracefs.
sonde() {
	if [[ ${ENGINE:-} && ${1:-} =~ ^(trace|record)$ ]]; then
		"$SONDE" "$1" --engine "$ENGINE" "${@:2}"
	else
		"$SONDE" "$@"
	fi
}

# Runs sonde through a link named perf.
as_perf() {
	mkdir -p "$BATS_FILE_TMPDIR/link"
	ln -sf "$SONDE" "$BATS_FILE_TMPDIR/link/perf"
	"$BATS_FILE_TMPDIR/link/perf" "$@"
}

own_probes() {
	grep -hs "^[pr][0-9]*:$GROUP" "$TRACEFS"/[uk]probe_events || true
}

remove_own_probes() {
	local name
	[[ $(own_probes) ]] || return 0
	for name in $(own_probes | sed 's/^[^:]*:\([^ ]*\).*/\1/' | sort -u); do
		echo "-:$name" >>"$TRACEFS/dynamic_events"
	done
}

need_root() { ((EUID == 0)) || skip "needs root"; }

need_uprobes() {
	need_root
	[[ -w $TRACEFS/uprobe_events ]] || skip "needs tracefs with uprobe events"
}

need_bpf() {
	need_uprobes
	[[ -e /sys/kernel/btf/vmlinux && $(uname -r) != [1-5].* ]] || skip "needs Linux 6.0 with BTF"
	# Only the first network namespace has these settings.
	[[ ! -e /proc/sys/net/core/netdev_max_backlog || -e /proc/sys/net/core/bpf_jit_enable ]] ||
		skip "needs a kernel that compiles BPF"
}

# The programs use black_box, which came in Rust 1.66.
has_rust() { rustc --version 2>/dev/null | awk -F. '{ minor = $2 } END { exit minor < 66 }'; }
need_rust() { has_rust || skip "needs rustc 1.66 or later"; }

need_command() { command -v "$1" >/dev/null || skip "needs $1"; }

id_of() { readelf -n "$1" 2>/dev/null | sed -n 's/^ *Build ID: //p'; }

need_libc_debug_info() {
	local id
	id=$(id_of "$(gcc -print-file-name=libc.so.6)")
	[[ -e /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug ]] ||
		skip "needs libc's debug info (libc6-dbg)"
}

need_shared() { [[ -e $SHARED/$1 ]] || skip "needs ../shared/$1"; }

# Sets PERF to perf 6.12, the peer and oracle.
need_perf() {
	local note=$BATS_RUN_TMPDIR/peer-perf
	[[ -e $note ]] || "$ROOT/tools/peer-perf" >"$note" 2>/dev/null || true
	PERF=$(<"$note")
	[[ -x $PERF ]] || skip "needs perf 6.12 (tools/peer-perf)"
}

# compile_once FOLDER NAME COMPILER [ARG...]: other runs may be asking for the same.
compile_once() {
	mkdir -p "$1" && cd "$PROGRAMS" && exec 9>"$1/.lock" && flock 9 || return
	[[ -e $1/.done ]] || { "${@:3}" -o "$1/$2" 9>&- && : >"$1/.done"; }
}

# build NAME COMPILER [ARG...]: compiles in tests/programs; prints the path of this run's copy.
# A guest without a compiler finds its programs in SONDE_PREBUILT.
build() {
	local program=$BATS_RUN_TMPDIR/programs/$1 kept
	[[ ! -e ${SONDE_PREBUILT:-/none}/$1 ]] || program=$SONDE_PREBUILT/$1
	if [[ ! -e $program ]]; then
		kept=$({ echo "$HOSTTYPE $*" && declare -f -- "$2"; } | cksum)
		kept=${SONDE_PROGRAM_CACHE:-$BATS_RUN_TMPDIR/compiled}/${kept% *}
		(compile_once "$kept" "$@") >&2 || return
		# A background job may be asking for it too.
		local copy=$program.$BASHPID
		install -D "$kept/$1" "$copy" || return
		ln "$copy" "$program" 2>/dev/null || [[ -e $program ]] || return
		rm "$copy"
	fi
	echo "$program"
}

# These check $output, and say what they missed.
# shellcheck disable=SC2154 # bats sets output
has() { [[ $output == *"$1"* ]] || { echo "expected to find: $1" && false; }; }
lacks() { [[ $output != *"$1"* ]] || { echo "expected not to find: $1" && false; }; }
matches() { [[ $output =~ $1 ]] || { echo "expected to match: $1" && false; }; }
