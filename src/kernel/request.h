/* kernel/request.h: events as the user asks for them, in perf's syntax. */
#pragma once

#include <linux/perf_event.h>

#include "kernel/tracefs.h"

/* A record has at most 64 KiB, and the kernel cuts a stack copy down to fit. */
#define STACK_COPY_MAX 65528

enum stack_mode {
	STACK_DEFAULT, /* as the session has it; none if that says nothing either */
	STACK_NONE,
	STACK_TRUE, /* a stack copy and the kernel's chain, for unwinding_wrap */
	STACK_FP,
	STACK_DWARF,
};

struct stack_request {
	enum stack_mode mode;
	uint32_t copy_size; /* 0: the mode's default */
	uint16_t max_stack; /* 0: no limit; with STACK_DEFAULT it means STACK_TRUE */
	bool may_be_captured; /* once settled: it is true, and no size was asked for */
};

/* Takes the value of --call-graph: "fp[,DEPTH]", "dwarf[,SIZE]", "true[,SIZE]" or "no". */
MUST_USE struct error *stack_request_parse(const char *text, struct stack_request *stack);

/* The `config` of a time that `stat` measures itself. Its type is EVENT_TYPE_TOOL. */
enum tool_event { TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME };
#define EVENT_TYPE_TOOL UINT32_MAX

/* Gives a watchpoint its address in each process. Embed it. */
struct address_finder {
	/* 0 if that thread does not have the file loaded. */
	uint64_t (*find)(struct address_finder *finder, uint64_t tid);
	const char *file;
};

/* One event as the user asked for it. */
struct event_request {
	const char *name;
	/* What the syntax sets: type, config, exclusions, period. Sample fields and registers that
	 * are asked for here are kept. */
	struct perf_event_attr attr;
	struct stack_request stack;
	const char *tracepoint_group, *tracepoint_format; /* NULL unless it is a tracepoint */
	const char *filter; /* in the kernel's syntax; or NULL */
	const char *cgroup;
	struct address_finder *finder; /* of a watchpoint; else NULL */
	const int *program; /* the descriptor of a BPF program that runs at each hit; or NULL */
	/* Of a bpf-output event: the descriptor of the array through which programs write to it. It
	 * is opened on whole CPUs, since the programs choose the threads. Else NULL. */
	const int *output_map;
	bool in_group; /* a member of the group that the last event without this leads */
	bool no_inherit;
	bool program_chooses; /* the threads, so it too is opened on whole CPUs */
	bool is_internal; /* sonde needs it as it is; the user did not ask for it */
	bool is_fed; /* its samples come through a feed, and need no room in the rings */
	bool is_captured; /* BPF gives its samples their stacks: see kernel/capturer.h */
	bool may_become_clock; /* where the machine cannot count cycles */
	bool most_precise; /* as precise as the hardware allows */
	bool reads_group; /* :S, the leader's samples carry the counts of its group */
	const char *cpus; /* the list of those that its PMU serves; NULL for all */
	const char *unit; /* of a count times `scale`; NULL for a plain count */
	double scale;
};

DEFINE_VEC(event_requests, struct event_request)

/* Appends what one -e means, with globs expanded. Opens `*tracefs` if need be. */
MUST_USE struct error *event_requests_parse(struct arena *arena, const char *text,
					    struct tracefs **tracefs, struct event_requests *out);

static inline bool request_is_on_all_cpus(const struct event_request *request)
{
	return request->output_map || request->program_chooses;
}

static inline bool event_is(const struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
	return attr->type == type && attr->config == config;
}

static inline bool event_is_clock(const struct perf_event_attr *attr)
{
	return event_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}
