#!/usr/bin/env bats
# On the host: the recordings that native.bats left in GUEST_OUT, and the files under GUEST_ROOT.
# bats file_tags=arch
# shellcheck disable=SC2154 # run sets output and stderr
load ../../support/helpers
load queries

@test "script prints here what it printed there" {
	local name
	for name in plain dwarf; do
		sonde script -i "$GUEST_OUT/$name.data" --symfs "$GUEST_ROOT" | diff "$GUEST_OUT/$name.txt" -
	done
}

@test "report and export unwind a foreign stack copy" {
	local input=(-i "$GUEST_OUT/dwarf.data" --symfs "$GUEST_ROOT")
	run -0 sonde report --stdio "${input[@]}"
	matches "100.00% .* getaddrinfo"
	run -0 sonde export --format folded "${input[@]}"
	matches "^ping;.*getaddrinfo;.*inet_pton 1$"
}

@test "probe -D, -V and -L say of a foreign program what they said there" {
	program_queries | diff "$GUEST_OUT/queries.txt" -
}

@test "perf's recordings unwind to the frames that perf found there" {
	need_shared corpus/arch
	local folder=$SHARED/corpus/arch/$GUEST_ARCH
	local id path
	while read -r id path; do
		[[ $(id_of "$GUEST_ROOT$path") == "$id" ]] || skip "Debian's packages have changed"
	done <"$folder/buildids.txt"
	run -0 --separate-stderr sonde script -f -i "$folder/dwarf.data" --symfs "$GUEST_ROOT" --no-inline
	addresses() { awk '/^\t/ { print $1 }'; }
	diff <(addresses <"$folder/dwarf.no-inline.script.txt") <(addresses <<<"$output")
}

# bats test_tags=long
@test "an archive is all that is needed" {
	sonde archive --unpack "$GUEST_OUT/archive.tar.bz2"
	sonde script --no-inline | diff "$GUEST_OUT/archived.txt" -
	grep -q 'do_nanosleep' "$GUEST_OUT/archived.txt"
}

# bats test_tags=long
@test "probe -D and -V read a foreign kernel" {
	local cache=$XDG_CACHE_HOME/sonde-guest/$GUEST_ARCH release
	release=$(<"$cache/release")
	local kernel=(probe -k "$cache/linux-$release/debug/usr/lib/debug/boot/vmlinux-$release")
	run -0 sonde "${kernel[@]}" -V icmp_rcv
	matches 'struct sk_buff\*\s+skb'
	local -A third_argument=([arm64]=x2 [ppc64el]=gpr5 [s390x]=r4)
	run -0 sonde "${kernel[@]}" -D 'tcp_sendmsg size'
	has "size=%${third_argument[$GUEST_ARCH]}:"
}
