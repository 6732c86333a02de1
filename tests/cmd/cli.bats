load ../support/helpers

@test "--version names the program" {
	run -0 sonde --version
	matches '^sonde version [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "every listed command has help" {
	run -0 sonde --help
	for command in $(sonde --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'); do
		run -0 sonde help "$command"
		has "Usage: sonde $command"
	done
}

@test "an unknown command is refused" {
	run -1 sonde frobnicate
	has "'frobnicate' is not a sonde command"
}

@test "a value is required though its first part may be left out" {
	run -129 sonde probe -d
	has "requires a value"
}
