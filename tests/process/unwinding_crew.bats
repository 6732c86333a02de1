#!/usr/bin/env bats
# A recorder that has fallen behind unwinds on several threads, each sample as of its own time.
load ../support/helpers
load ../support/live
load ../support/views

# Its main thread, the rings' one and three helpers. A sanitizer may add one.
has_helpers() { (($(threads_of "$1") >= 5)); }

# The waiting is done here, since the command's would make samples for as long as it took.
read_late() {
	await test -s recorder || return
	{
		await has_helpers "$(<recorder)" >&2 && : >helped
		echo >may_end
	} &
	cat >perf.data
}

# record_late SCRIPT: nothing is read from sonde until the script has run, so all its records wait.
# The command then stays until sonde has started its helpers.
record_late() {
	need_perf_events
	mkfifo may_end
	SONDE_THREADS=4 "${RECORDER:-sonde}" record -g -m 64M -e page-faults:u -c 1 -o - \
		bash -c "$1; exec <>may_end; echo \$PPID >recorder; read -t 60" 2>>notices | read_late
	((PIPESTATUS[0] == 0))
	test -e helped
	sonde export --format folded --no-inline -o stacks
}

faults_under() { awk -v stack="$1" '$0 ~ stack { sum += $NF } END { print sum }' stacks; }

@test "helpers unwind the samples of programs that have since been replaced or have ended" {
	# Without randomisation, each program has other code at the same addresses.
	record_late "for i in 1 2 3 4 5 6; do
		setarch -R sh -c 'ls / >/dev/null; exec $(pages) 2000 500'
	done"
	[[ $(faults_under '^pages;_start;.*;main;heavy;touch ') == 12000 ]]
	[[ $(faults_under '^pages;_start;.*;main;light;touch ') == 3000 ]]
	sonde script -G -F time --ns | sort -c -g
	run -1 grep lost notices
}

@test "they name Python's frames, and count the stacks that are cut" {
	need_bpf
	need_command /usr/bin/python3
	cat >filling.py <<-'END'
		import mmap

		def fill(pages):
		    for page in range(0, len(pages), mmap.PAGESIZE):
		        pages[page] = 1

		pages = mmap.mmap(-1, 9000 * mmap.PAGESIZE)
		pages.madvise(mmap.MADV_NOHUGEPAGE)
		open(0).read()
		fill(pages)
	END
	cp "$(build pages-bare gcc -O2 -fno-asynchronous-unwind-tables -fomit-frame-pointer pages.c)" bare
	RECORDER=with_python_seen record_late '/usr/bin/python3 -S filling.py; ./bare 9000'
	(($(faults_under ';<module>;fill;') >= 9000))
	[[ $(awk '/stacks cut short/ { sum += $2 } END { print sum }' notices) == "$(faults_under 'stack cut')" ]]
	(($(faults_under 'stack cut') >= 9000))
}
