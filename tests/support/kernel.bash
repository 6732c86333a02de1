# Whether a guest's kernel has come to harm.
# shellcheck shell=bash

in_guest() { [[ -x /run/guest/busybox ]]; }

# What the kernel said and suffered up to now is not the tests' doing.
forget_kernel_state() {
	echo "$(</proc/sys/kernel/tainted)" >/run/guest/tainted
	/run/guest/busybox dmesg -c >/dev/null
}

# Fails, and shows the log, if the kernel has been tainted or has warned since the last check.
kernel_is_unharmed() {
	local log before now
	local harm='WARNING:|BUG:|BUG at|Oops|UBSAN:|Call [Tt]race:|Unable to handle kernel'
	before=$(</run/guest/tainted) now=$(</proc/sys/kernel/tainted)
	log=$(/run/guest/busybox dmesg -c) || return
	[[ $now != "$before" || $log =~ $harm ]] || return 0
	echo "$now" >/run/guest/tainted
	echo "the kernel has warned, or is tainted: $now, and before: $before"
	echo "$log"
	return 1
}
