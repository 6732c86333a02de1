#include "backend/watchpoint.h"

#include <linux/hw_breakpoint.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/maps.h"
#include "kernel/loaded_files.h"
#include "kernel/system_files.h"

/* It goes by the file's code, since a program may also map its own file just to read it. */
static bool find_bias(const struct probe_binary *probed, uint64_t tid, uint64_t *out)
{
	struct stat file;
	struct section code;
	uint64_t offset;
	if (stat(probed->name, &file) != 0 || !binary_section_named(probed->bin, ".text", &code) ||
	    !binary_address_to_offset(probed->bin, code.address, &offset))
		return false;
	AUTO(text) maps = { 0 };
	error_tolerate(process_maps(tid, &maps));
	char *rest = text_string(&maps);
	for (struct maps_line line; maps_next(&rest, &line);) {
		if (line.prot & PROT_EXEC && same_inode(line.inode, file.st_ino) &&
		    offset - line.offset < line.end - line.start) {
			*out = line.start + (offset - line.offset) - code.address;
			return true;
		}
	}
	return false;
}

static bool find_copy(const struct breakpoint *breakpoint, uint64_t tid, struct watched_copy *out)
{
	const struct watched *watched = breakpoint->site.watched;
	if (!find_bias(breakpoint->probed, tid, &out->bias))
		return false;
	uint64_t base = out->bias;
	if (watched->slot && (!process_read_number(tid, out->bias + watched->slot,
						   breakpoint->probed->arch->word_size, &base) ||
			      !base))
		return false;
	out->address = base + watched->address;
	return true;
}

static uint64_t find_address(struct address_finder *finder, uint64_t tid)
{
	struct watchpoint *watchpoint = CONTAINER_OF(finder, struct watchpoint, finder);
	struct watched_copy found;
	if (!find_copy(watchpoint->breakpoint, tid, &found))
		return 0;
	vec_each (copy, &watchpoint->copies) {
		if (copy->address == found.address && copy->bias == found.bias)
			return found.address;
	}
	vec_push_in(watchpoint->arena, &watchpoint->copies, found);
	return found.address;
}

struct watchpoint *watchpoint_new(struct arena *arena, const struct breakpoint *breakpoint)
{
	const struct watched *watched = breakpoint->site.watched;
	struct watchpoint *watchpoint = ARENA_NEW(arena, struct watchpoint);
	*watchpoint = (struct watchpoint){
		{ find_address, breakpoint->probed->name },
		arena,
		breakpoint,
		.request = { breakpoint->site.name,
			     { .type = PERF_TYPE_BREAKPOINT,
			       .bp_type = watched->with_reads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
			       .bp_len = watched->size,
			       .sample_period = 1,
			       .sample_type = PERF_SAMPLE_CPU,
			       .exclude_kernel = true,
			       .exclude_hv = true,
			       .remove_on_exec = true },
			     .stack.mode = STACK_NONE,
			     .finder = &watchpoint->finder },
	};
	vec_each (action, &breakpoint->actions) {
		if ((*action)->with_stack)
			watchpoint->request.stack.mode = STACK_DEFAULT;
	}
	return watchpoint;
}
