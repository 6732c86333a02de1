#!/usr/bin/env bats
# buildid-list and buildid-cache.
load ../support/helpers
load ../support/live
load ../support/located

@test "buildid-list gives an ELF file's id, or says that it has none" {
	make_app
	run -0 sonde buildid-list -i app
	[[ $output == "$(id_of app)" ]]
	make_app -Wl,--build-id=none
	run ! sonde buildid-list -i app
	has "app has no build id"
}

@test "buildid-list names a recording's files, and with -H only those that were hit" {
	make_app
	record_app
	run -0 sonde buildid-list
	has "$(id_of app) $PWD/app"
	sonde record -q -g -e cpu-clock:u -o - ./app >piped
	run -0 sonde buildid-list -i - <piped
	has "$(id_of app) $PWD/app"
	local sampled
	sampled=$(sonde script -G -F ip,dso | sed 's/.*(\(.*\))/\1/' | sort -u)
	[[ $(sonde buildid-list --with-hits | cut -c 42- | sort) == "$sampled" ]]
}

@test "buildid-list agrees with perf, on its recording and on the kernel" {
	need_perf
	need_perf_events
	make_app
	"$PERF" record -q --no-bpf-event -e cpu-clock:u ./app
	diff <("$PERF" buildid-list) <(sonde buildid-list)
	diff <("$PERF" buildid-list -k) <(sonde buildid-list -k)
}

@test "buildid-list refuses what is neither a recording nor ELF" {
	echo text >notes
	run ! sonde buildid-list -i notes
	has notes
	run ! sonde buildid-list -i absent
	has "No such file"
}

@test "buildid-cache adds, lists and removes, whatever the name" {
	make_app
	local name='größe, 1' id
	id=$(id_of app)
	mv app "$name"
	sonde buildid-cache -a "$name"
	run -0 sonde buildid-cache -l
	[[ $output == "$id $PWD/$name" ]]
	cmp "$name" ".debug/.build-id/${id::2}/${id:2}/elf"
	[[ $(stat -c %a .debug) == 700 ]]
	run -0 sonde buildid-cache -r "$name" -l
	[[ ! $output && ! $(find .debug -type f,l) ]]
	run -0 sonde buildid-cache -r "$name"
	has "wasn't in the cache"
}

@test "-r takes one build of a path, -p all of them, and -P everything" {
	make_app -DMARK=2
	sonde buildid-cache -a app,/bin/sh
	local old
	old=$(id_of app)
	make_app
	run -0 sonde buildid-cache -a app -r app -l
	has "$old"
	lacks "$(id_of app)"
	sonde buildid-cache -a app
	rm app
	run -0 sonde buildid-cache -p app -l
	[[ $output == "$(id_of /bin/sh) $(realpath /bin/sh)" ]]
	run -0 sonde buildid-cache -P -l
	[[ ! $output ]]
}

@test "the cache keeps a recording readable after a rebuild in place" {
	make_app -DMARK=2
	mv app rebuilt
	make_app
	record_app
	cat rebuilt >app
	shows_source
	sonde buildid-cache -P
	shows_nothing
	has "has changed since it was recorded"
}

@test "-M lists what the cache lacks, and -a keeps the debug file too" {
	make_app
	split_app app.debug
	record_app -N
	run -0 sonde buildid-cache -M perf.data
	has "$PWD/app"
	run -0 sonde buildid-cache -a app -M perf.data
	lacks "$PWD/app"
	rm app app.debug
	shows_source
}

@test "perf and sonde read each other's cache" {
	need_perf
	make_app
	"$PERF" buildid-cache -a /bin/sh
	sonde buildid-cache -a app
	diff <("$PERF" buildid-cache -l | sort) <(sonde buildid-cache -l | sort)
	sonde buildid-cache -r /bin/sh
	[[ $("$PERF" buildid-cache -l) == "$(id_of app) $PWD/app" ]]
}

@test "--buildid-dir moves the cache" {
	make_app
	sonde --buildid-dir elsewhere buildid-cache -a app
	[[ ! -e .debug && $(PERF_BUILDID_DIR=elsewhere sonde buildid-cache -l) == *app ]]
}

@test "a FIFO, a device, a folder and a file with no id are refused" {
	make_app -Wl,--build-id=none
	mkfifo pipe
	for row in 'pipe:not a regular file' '/dev/zero:not a regular file' '.:a directory' \
		'app:has no build id'; do
		run ! sonde buildid-cache -a "${row%%:*}"
		has "${row#*:}"
	done
}

@test "a link in the cache leads neither adding nor removing out of it" {
	make_app
	local id top=${PWD#/}
	id=$(id_of app)
	mkdir -p outside/"$id" ".debug/.build-id/${id::2}"
	touch "outside/$id/elf"
	ln -s "$PWD/outside" ".debug/${top%%/*}"
	run ! sonde buildid-cache -a app
	has "is a link"
	ln -s "../../../outside/$id" ".debug/.build-id/${id::2}/${id:2}"
	sonde buildid-cache -r app
	[[ $(find outside -mindepth 1 | wc -l) == 2 && -e outside/$id/elf ]]
}
