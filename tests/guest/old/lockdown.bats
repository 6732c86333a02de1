#!/usr/bin/env bats
# Lockdown cannot be undone, so this file comes last in its guest.
load ../../support/helpers
load ../../support/live

lock_down() {
	[[ -e /sys/kernel/security/lockdown ]] || mount -t securityfs securityfs /sys/kernel/security
	echo "$1" >/sys/kernel/security/lockdown
}

# bats test_tags=long
@test "under lockdown for integrity, as Secure Boot sets it, probes work" {
	lock_down integrity
	run -0 sonde trace --probe 'hit number' "$(hits)"
	has number=0
	run -0 sonde trace --probe 'ksys_write count' echo four
	has count=5
}

# bats test_tags=long
@test "under lockdown for confidentiality, profiles work, and probes name the cause" {
	lock_down confidentiality
	sonde record -q -N -g -e faults -c 1 "$(hits)"
	run -0 sonde script --no-inline -F ip,sym
	has __libc_start_call_main
	run -255 sonde trace --probe hit "$(hits)"
	has 'kernel lockdown forbids tracing'
	run -0 sonde doctor
	matches 'Python stacks +no: [^:]*lockdown'
}
