#include "kernel/trap_cost.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/file_offsets.h"

#define EVENT "trap_cost"
#define ROUNDS 5
#define CALLS 100

/* Each gives the address of an instruction that it has run. */
#ifdef __x86_64__
static uintptr_t run_emulated(void)
{
	uintptr_t address;
	__asm__ volatile("1: nop; lea 1b(%%rip), %0" : "=r"(address));
	return address;
}

static uintptr_t run_stepped(void)
{
	uintptr_t address;
	__asm__ volatile("1: xor %0, %0; lea 1b(%%rip), %0" : "=r"(address) : : "cc");
	return address;
}
#else
static uintptr_t run_stepped(void)
{
	return (uintptr_t)run_stepped;
}
#define run_emulated run_stepped
#endif

typedef uintptr_t probed_code(void);

static uint64_t time_call(probed_code *volatile code)
{
	uint64_t least = UINT64_MAX;
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		for (int i = 0; i < CALLS; i++)
			code();
		uint64_t spent = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start;
		least = MIN(least, spent);
	}
	return least / CALLS;
}

static struct error *add_site(struct tracefs *tracefs, const char *group,
			      probed_code *volatile code)
{
	AUTO_FREE char *line = memory_printf("p:%s/" EVENT " /proc/self/exe:%#" PRIxPTR, group,
					     own_file_offset(code()));
	return tracefs_append(tracefs, "uprobe_events", line);
}

static struct error *time_hits(struct tracefs *tracefs, const char *group, struct trap_cost *out)
{
	probed_code *const codes[] = { run_emulated, run_stepped };
	if (codes[0] != codes[1])
		TRY(add_site(tracefs, group, run_emulated));
	AUTO_FD event = -1;
	TRY(own_event_open(tracefs, group, EVENT, &event));
	*out = (struct trap_cost){ time_call(run_emulated), time_call(run_stepped) };
	return NULL;
}

struct error *trap_cost_measure(struct tracefs *tracefs, const char *group, struct trap_cost *out)
{
	TRY(add_site(tracefs, group, run_stepped));
	struct error *err = time_hits(tracefs, group, out);
	AUTO_FREE char *removal = memory_printf("-:%s/" EVENT, group);
	error_warn(tracefs_append(tracefs, "uprobe_events", removal));
	return err;
}
