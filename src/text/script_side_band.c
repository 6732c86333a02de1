#include "text/script_side_band.h"

#include <inttypes.h>
#include <sys/mman.h>

unsigned side_band_kind(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return SIDE_BAND_MMAP;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return SIDE_BAND_TASK;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return SIDE_BAND_SWITCH;
	case PERF_RECORD_LOST:
		return SIDE_BAND_LOST;
	default:
		return 0;
	}
}

void side_band_subject(const struct record *record, uint32_t *pid, uint32_t *tid)
{
	if (side_band_kind(record) == SIDE_BAND_MMAP) {
		*pid = record->mmap.pid;
		*tid = record->mmap.tid;
	} else if (record->type == PERF_RECORD_COMM) {
		*pid = record->comm.pid;
		*tid = record->comm.tid;
	} else if (side_band_kind(record) == SIDE_BAND_TASK) {
		*pid = record->task.pid;
		*tid = record->task.tid;
	} else {
		*pid = record->pid;
		*tid = record->tid;
	}
}

static void print_mmap(const struct record *record, struct text *out)
{
	const struct record_mmap *mmap = &record->mmap;
	bool is_mmap2 = record->type == PERF_RECORD_MMAP2;
	text_printf(out, "MMAP%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		    is_mmap2 ? "2" : "", (int)mmap->pid, (int)mmap->tid, mmap->start, mmap->size,
		    mmap->offset);
	if (is_mmap2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		text_printf(out, " <%s>", build_id_text(&mmap->build_id).hex);
	else if (is_mmap2)
		text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			    mmap->inode, mmap->inode_generation);
	if (is_mmap2)
		text_printf(out, "]: %c%c%c%c ", mmap->prot & PROT_READ ? 'r' : '-',
			    mmap->prot & PROT_WRITE ? 'w' : '-', mmap->prot & PROT_EXEC ? 'x' : '-',
			    mmap->flags & MAP_SHARED ? 's' : 'p');
	else
		text_printf(out, "]: %c ", mmap->prot & PROT_EXEC ? 'x' : 'r');
	text_add_name(out, mmap->path);
}

static void print_switch(const struct record *record, struct text *out)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	bool cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	text_printf(out, "SWITCH%s %-11s", cpu_wide ? "_CPU_WIDE" : "",
		    !leaves	? "IN"
		    : preempted ? "OUT preempt"
				: "OUT");
	if (cpu_wide)
		text_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			    (int)record->context_switch.other_pid,
			    (int)record->context_switch.other_tid);
}

void side_band_print(const struct record *record, struct text *out)
{
	text_add(out, "PERF_RECORD_");
	unsigned kind = side_band_kind(record);
	if (kind == SIDE_BAND_MMAP) {
		print_mmap(record, out);
	} else if (kind == SIDE_BAND_SWITCH) {
		print_switch(record, out);
	} else if (kind == SIDE_BAND_LOST) {
		text_printf(out, "LOST lost %" PRIu64, record->lost.count);
	} else if (record->type == PERF_RECORD_COMM) {
		text_add(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? "COMM exec: " : "COMM: ");
		text_add_name(out, record->comm.name);
		text_printf(out, ":%d/%d", (int)record->comm.pid, (int)record->comm.tid);
	} else {
		const struct record_task *task = &record->task;
		text_printf(out, "%s(%d:%d):(%d:%d)",
			    record->type == PERF_RECORD_FORK ? "FORK" : "EXIT", (int)task->pid,
			    (int)task->tid, (int)task->parent_pid, (int)task->parent_tid);
	}
	text_add_char(out, '\n');
}
