#!/usr/bin/env bats
load ../support/helpers
load ../support/live
load ../support/located

# Packs perf.data, and goes to a folder and a home where nothing else of it is at hand.
# The program is static, since libc's debug file takes seconds to compress.
pack_and_leave() {
	sonde archive "$@"
	mkdir "$BATS_TEST_TMPDIR.laptop"
	mv ./*.tar.* "$BATS_TEST_TMPDIR.laptop"
	find . -mindepth 1 -delete
	cd "$BATS_TEST_TMPDIR.laptop" && HOME=$PWD
}

@test "an archive takes a recording, its binary and its debug file to another machine" {
	make_app -static
	split_app app.debug
	record_app -N
	local before
	before=$(sonde script)
	pack_and_leave
	[[ $(stat -c %a perf.data.tar.bz2) == 600 ]]
	run -0 sonde archive --unpack
	has "sonde report -i perf.data"
	[[ $(stat -c %a perf.data) == 600 && $(sonde script) == "$before" ]]
	shows_source
}

@test "a binary with no build id travels under --symfs" {
	make_app -static -Wl,--build-id=none
	record_app -o 'my run.data'
	pack_and_leave 'my run.data' -o out.tar.bz2
	run -0 sonde archive --unpack out.tar.bz2
	has "-i 'my run.data' --symfs 'my run.data.files'"
	shows_source -i 'my run.data' --symfs 'my run.data.files'
}

@test "tar unpacks an archive for perf, long paths too" {
	need_perf
	local deep
	deep=$(printf 'folder%d/' {1..20})
	mkdir -p "$deep"
	make_app -static
	mv app "$deep"
	ln -s "$deep/app" .
	record_app
	pack_and_leave
	mkdir .debug
	tar xf perf.data.tar.bz2 -C .debug
	run -0 "$PERF" script -F ip,sym -i .debug/perf.data
	has hidden_spin
}

@test "a binary that has changed is left out, with a warning" {
	make_app -static
	record_app -N
	make_app -DMARK=2
	run -0 sonde archive
	has "$PWD/app is left out"
}

@test "unpacking replaces a recording only with -f" {
	make_app -static
	record_app
	sonde archive
	echo mine >perf.data
	run ! sonde archive --unpack
	has "perf.data exists already"
	[[ $(<perf.data) == mine ]]
	sonde archive --unpack -f
	shows_source
}

@test "the output replaces a link and does not follow it, and a FIFO is refused" {
	make_app -static
	record_app
	echo precious >target
	ln -s target perf.data.tar.bz2
	sonde archive
	[[ $(<target) == precious && ! -L perf.data.tar.bz2 ]]
	mkfifo pipe
	run ! sonde archive -o pipe
	has "not a regular file"
	run ! sonde archive pipe
	has "not a regular file"
}

@test "names, links and FIFOs in an archive lead nowhere" {
	make_app
	local id
	id=$(id_of app)
	mkdir -p outside made/a.files inside/deeper
	ln -s "$PWD/outside" made/a.files/link
	mkfifo made/a.files/pipe
	tar cf bad.tar -C made a.files
	for name in a.files/link/through a.files/../../up "$PWD/outside/absolute" .profile \
		"../../outside/$id/elf"; do
		tar rPf bad.tar --transform "s|.*|$name|" app
	done
	bzip2 bad.tar
	local before
	before=$(find . -path ./inside/deeper -prune -o -print | sort)
	(cd inside/deeper && HOME=$PWD sonde archive --unpack ../../bad.tar.bz2)
	[[ $(find . -path ./inside/deeper -prune -o -print | sort) == "$before" ]]
	cd inside/deeper
	[[ -f a.files/up && ! -e .profile && ! $(find a.files -type l,p) ]]
}

@test "a link that waits in the folder is not followed" {
	mkdir outside a.files
	echo text >a.files/file
	tar cjf bad.tar.bz2 a.files
	rm -r a.files
	ln -s outside a.files
	run ! sonde archive --unpack -f bad.tar.bz2
	has "is a link"
	[[ ! $(ls -A outside) ]]
}

@test "a file that is not what its name says is refused" {
	make_app
	tar cjf script.tar.bz2 --transform 's|.*|Makefile|' app
	run ! sonde archive --unpack script.tar.bz2
	has "Makefile, which is not a recording"
	tar cjf forged.tar.bz2 --transform "s|.*|bin/sh/$(id_of /bin/sh)/elf|" app
	run ! sonde archive --unpack forged.tar.bz2
	has "does not have build id"
	[[ ! -e Makefile && ! $(sonde buildid-cache -l) ]]
}

@test "a cut archive is refused, and leaves nothing" {
	make_app -static
	record_app
	pack_and_leave
	cp perf.data.tar.bz2 "$BATS_TEST_TMPDIR/whole"
	truncate -s -3 "$BATS_TEST_TMPDIR/whole"
	(cd "$BATS_TEST_TMPDIR" && run ! sonde archive --unpack -f whole && has "is damaged, cut short")
	truncate -s 2000 perf.data.tar.bz2
	run ! sonde archive --unpack
	has "is damaged, cut short"
	[[ $(ls -A) == perf.data.tar.bz2 ]]
}

@test "an archive in zstd unpacks, by tar too, unless it is damaged" {
	need_command zstd
	make_app -static
	record_app -N
	pack_and_leave --zstd
	tar tf perf.data.tar.zst perf.data
	head -c -2 perf.data.tar.zst >cut.zst
	{ head -c -4 perf.data.tar.zst && printf 1234; } >wrong.zst
	run -0 sonde archive --unpack
	shows_source
	for file in cut.zst wrong.zst; do
		run ! sonde archive --unpack -f "$file"
		has "is damaged"
	done
}
