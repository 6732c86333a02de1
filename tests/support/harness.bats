#!/usr/bin/env bats
# The scripts that judge the tests and the source can themselves say no.
load helpers

tally() { printf '%s\n' "$@" | "$ROOT/tests/support/tally"; }

@test "a run fails if nothing passed, or more was skipped than was stated" {
	SONDE_SKIPS='' run -1 tally 'ok 1 a # skip needs root'
	SONDE_SKIPS='' run -0 tally 'ok 1 a # skip needs root' 'ok 2 b'
	echo '1 needs root' >stated
	export SONDE_SKIPS=stated
	run -0 tally 'ok 1 a # skip needs root' 'ok 2 b'
	run -1 tally 'ok 1 a # skip needs root' 'ok 2 b' 'ok 3 c # skip needs root'
	run -1 tally 'ok 1 a # skip needs gdb' 'ok 2 b'
	run -1 tally 'ok 1 a # skip' 'ok 2 b'
	run -1 tally 'not ok 1 # SKIP a' 'ok 2 - b'
	has '1 passed, 1 failed, 0 skipped'
}

@test "the layer check sees later folders, folders side by side, and libraries through headers" {
	mkdir -p src/{base,debuginfo,probe,backend/{bpf,tracefs}}
	echo '#include <elfutils/libdw.h>' >src/debuginfo/inner.h
	echo '#include "debuginfo/inner.h"' >src/debuginfo/outer.h
	echo '#include <bpf/libbpf.h>' >src/backend/bpf/maps.h
	run -0 "$ROOT/scripts/check-layers" src
	echo '#include "debuginfo/outer.h"' | tee src/base/a.c >src/probe/b.c
	echo '#include "backend/bpf/maps.h"' >src/backend/tracefs/c.c
	run -1 "$ROOT/scripts/check-layers" src
	has 'base/a.c: includes debuginfo/outer.h, from a later folder'
	has 'probe/b.c: reaches <elfutils/libdw.h> through debuginfo/inner.h'
	has 'tracefs/c.c: includes backend/bpf/maps.h, from a folder beside its own'
	has 'tracefs/c.c: reaches <bpf/libbpf.h>'
}
