# What the tests of probes share.
# shellcheck shell=bash

probed() { build probed gcc -O2 -g -pthread -fno-builtin-memcmp probed.c; }
values() { build values gcc -O2 -g ../cases/values.c; }
clones() { build clones gcc -O2 -g ../cases/clones.c ../cases/clones_b.c; }
orders() { build orders g++ -O2 -g -std=c++17 orders.cpp; }

# shown ARG...: what follows the source line, for each hit of sonde trace.
shown() { sonde trace "$@" | sed -n 's/^ *[0-9.]* [^ ]* [^ ]* ([^)]*) *//p'; }
# json FILTER ARG...
json() { sonde trace --json "${@:2}" | jq -c "$1"; }

# Sleepable uprobe programs came in Linux 6.0.
# Puts a private copy of libc in the test's folder, for the programs that the test starts.
own_libc() {
	cp "$(gcc -print-file-name=libc.so.6)" .
	export LD_LIBRARY_PATH=$PWD
}

need_x86() { [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"; }

# hits_of EVENT COMMAND...: what follows the address, for each hit of GROUP:EVENT.
hits_of() {
	sonde record -q -e "$GROUP:$1" -- "${@:2}" >/dev/null
	sonde script -F trace | sed 's/^ *([^)]*) *//'
}

# For `build`, which gives -o last.
go_build() { go build "${@:2}" "$1"; }
