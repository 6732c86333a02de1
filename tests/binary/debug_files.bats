#!/usr/bin/env bats
# Where debug info is found, in which forms it is read, and when it must not be used.
load ../support/helpers
load ../support/live
load ../support/located

clean_up() {
	[[ ! ${server:-} ]] || kill "$server"
}

@test "a debug file is found by build id" {
	make_app
	local id
	id=$(id_of app)
	split_app "root/usr/lib/debug/.build-id/${id::2}/${id:2}.debug"
	record_app
	shows_nothing
	shows_source --symfs root
}

@test "a debug link leads beside the file, to .debug, and under /usr/lib/debug" {
	make_app
	split_app linked.dbg
	objcopy --add-gnu-debuglink=linked.dbg app
	record_app -N
	shows_source
	mkdir -p .debug "root/usr/lib/debug/$PWD"
	mv linked.dbg .debug
	shows_source
	mv .debug/linked.dbg "root/usr/lib/debug/$PWD"
	shows_nothing
	shows_source --symfs root
}

@test "the debug file of another build is not used, by its id or by its checksum" {
	for id in sha1 none; do
		make_app -Wl,--build-id=$id -DMARK=2
		split_app other.dbg
		make_app -Wl,--build-id=$id
		split_app linked.dbg
		objcopy --add-gnu-debuglink=linked.dbg app
		record_app -N
		shows_source
		mv other.dbg linked.dbg
		shows_nothing
	done
}

@test "--debug-dir finds a debug file in any layout, but never that of another build" {
	make_app -DMARK=2
	split_app other/app.debug
	make_app
	local id place
	id=$(id_of app)
	split_app hidden/kept
	record_app -N
	shows_nothing --debug-dir other
	for place in any.name ".build-id/${id::2}/${id:2}.debug" "$PWD/app.debug" "usr/lib/debug/$PWD/app"; do
		install -D hidden/kept "given/$place"
		shows_source --debug-dir other --debug-dir given
		sonde probe -x app --debug-dir given -V hidden_spin
		rm -r given
	done
	run -129 sonde script --debug-dir given
	has "'given' is none"
}

@test "a FIFO in a debug file's place does not block" {
	make_app
	split_app linked.dbg
	objcopy --add-gnu-debuglink=linked.dbg app
	rm linked.dbg
	mkfifo linked.dbg
	record_app
	shows_nothing
}

@test "compressed sections are read" {
	for method in zlib zlib-gnu zstd; do
		make_app
		objcopy --compress-debug-sections=$method app
		record_app -N
		shows_source
	done
}

@test "a dwz file is read, and one of another build is refused by name" {
	need_command dwz
	make_app -DMARK=2
	mv app twin
	make_app
	dwz -m shared.dwz -M "$PWD/shared.dwz" app twin
	record_app -N
	shows_source
	cp twin shared.dwz
	run -0 sonde script -F ip,sym,srcline
	has hidden_spin
	lacks inner_step
	has "shared.dwz, which is missing or from another build"
}

@test "a DWARF 5 supplementary file is refused by name" {
	need_command dwz
	make_app -DMARK=2
	mv app twin
	make_app
	dwz --dwarf-5 -m shared.sup app twin
	record_app -N
	run -0 sonde script -F ip,sym,srcline
	has hidden_spin
	has "DWARF 5 supplementary file"
}

@test "a stripped file is named from .gnu_debugdata" {
	make_app
	split_app mini
	objcopy --strip-debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz app
	record_app
	run -0 sonde script -F ip,sym
	has hidden_spin
}

@test "a compressed module opens, and a damaged one is refused" {
	ld -r --build-id -o brick.ko "$(build located.o gcc -c -O1 -g located.c)"
	xz -k brick.ko
	gzip -k brick.ko
	zstd -q brick.ko
	for suffix in xz gz zst; do
		run -0 sonde buildid-list -i brick.ko.$suffix
		[[ $output == "$(id_of brick.ko)" ]]
		truncate -s -20 brick.ko.$suffix
		run ! sonde buildid-cache -a brick.ko.$suffix
		matches "holds damaged (xz|gzip|zstd) data|too large"
	done
	gzip -fk brick.ko
	printf 1234 | dd of=brick.ko.gz bs=1 seek=$(($(stat -c %s brick.ko.gz) - 8)) conv=notrunc status=none
	run ! sonde buildid-cache -a brick.ko.gz
	has "holds damaged gzip data"
}

@test "debuginfod gives a debug file, and a binary that has gone" {
	make_app
	local id
	id=$(id_of app)
	split_app "served/buildid/$id/debuginfo"
	record_app -N
	mv app "served/buildid/$id/executable"
	shows_nothing
	serve
	shows_source
	grep -q "$id/executable" requests
}

@test "what debuginfod gives is checked by build id" {
	make_app -DMARK=2
	mv app other
	make_app
	strip app
	install -D other "served/buildid/$(id_of app)/debuginfo"
	record_app -N
	serve
	shows_nothing
	grep -q "$(id_of app)/debuginfo.* 200" requests
}

@test "a slow download shows its progress on a terminal" {
	need_command script
	make_app
	split_app "served/buildid/$(id_of app)/debuginfo"
	record_app -N
	serve 1.5
	# shellcheck disable=SC2016 # for script's shell
	run -0 script -qec '"$SONDE" script -F ip,sym' /dev/null </dev/null
	matches 'Downloading debug info: [0-9]+%'
	has hidden_spin
}
