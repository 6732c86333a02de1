/* cmd/commands.h: every command, in the order that the help lists them. */
#pragma once

#include "cmd/command.h"

#define EACH_COMMAND(X)  \
	X(trace)         \
	X(probe)         \
	X(record)        \
	X(script)        \
	X(report)        \
	X(annotate)      \
	X(top)           \
	X(stacks)        \
	X(export)        \
	X(diff)          \
	X(stat)          \
	X(list)          \
	X(evlist)        \
	X(archive)       \
	X(buildid_list)  \
	X(buildid_cache) \
	X(test)          \
	X(doctor)        \
	X(check)         \
	X(version)

#define DECLARE_COMMAND(name) extern const struct command command_##name;
EACH_COMMAND(DECLARE_COMMAND)
