#include "perfdata/preamble.h"

#include <stdio.h>

#include "base/clock.h"

/* A thread is still sampled for a moment after its exit is recorded. */
#define AFTERLIFE_NS (250 * NS_PER_MS)
#define NAME_SIZE 16

/* A record with its own copy of its string. A fork shares its parent's. */
struct kept_record {
	size_t references;
	struct record record;
	char string[];
};

/* What later mappings have left of one. */
struct piece {
	uint64_t start, end;
	struct kept_record *mapping;
};

DEFINE_VEC(pieces, struct piece)

struct kept_process {
	uint32_t pid, parent_pid;
	size_t thread_count;
	struct pieces pieces; /* by address */
};

struct kept_thread {
	struct kept_process *process;
	char name[NAME_SIZE]; /* empty if unknown */
	bool has_exited;
};

struct departure {
	uint32_t tid;
	uint64_t time;
};

DEFINE_NUMBER_TABLE(kept_processes, struct kept_process *)
DEFINE_NUMBER_TABLE(kept_threads, struct kept_thread)
DEFINE_NUMBER_TABLE(kept_records, struct kept_record *)
DEFINE_VEC(departures, struct departure)

struct preamble {
	struct kept_processes processes;
	struct kept_threads threads;
	struct kept_records kernel_mappings, kernel_symbols; /* by address */
	struct departures departures; /* oldest first */
	uint64_t next_burial;
};

static struct kept_record *keep(const struct record *record)
{
	bool is_symbol = record->type == PERF_RECORD_KSYMBOL;
	const char *string = is_symbol ? record->ksymbol.name : record->mmap.path;
	size_t size = strlen(string) + 1;
	struct kept_record *kept = memory_alloc(1, sizeof *kept + size);
	kept->references = 1;
	kept->record = *record;
	kept->record.time = kept->record.id = 0;
	memcpy(kept->string, string, size);
	*(is_symbol ? &kept->record.ksymbol.name : &kept->record.mmap.path) = kept->string;
	return kept;
}

static struct piece share(struct piece piece)
{
	piece.mapping->references++;
	return piece;
}

static void release(struct kept_record *kept)
{
	if (kept && !--kept->references)
		free(kept);
}

static void unmap_all(struct kept_process *process)
{
	vec_each (piece, &process->pieces)
		release(piece->mapping);
	pieces_drop(&process->pieces);
}

static void map(struct pieces *pieces, const struct record *record)
{
	uint64_t start = record->mmap.start, end = start + record->mmap.size;
	if (start >= end)
		return;
	size_t first = PARTITION_POINT(i, pieces->count, pieces->at[i].end <= start);
	size_t after = PARTITION_POINT(i, pieces->count, pieces->at[i].start < end);
	struct piece fresh[3];
	size_t count = 0;
	if (first < after && pieces->at[first].start < start) {
		fresh[count] = share(pieces->at[first]);
		fresh[count++].end = start;
	}
	fresh[count++] = (struct piece){ start, end, keep(record) };
	if (first < after && pieces->at[after - 1].end > end) {
		fresh[count] = share(pieces->at[after - 1]);
		fresh[count++].start = end;
	}
	for (size_t i = first; i < after; i++)
		release(pieces->at[i].mapping);
	vec_reserve(pieces, count);
	memmove(pieces->at + first + count, pieces->at + after,
		(pieces->count - after) * sizeof *fresh);
	memcpy(pieces->at + first, fresh, count * sizeof *fresh);
	pieces->count += count - (after - first);
}

static struct kept_process *find_process(const struct preamble *preamble, uint32_t pid)
{
	struct kept_process **process = kept_processes_find(&preamble->processes, pid);
	return process ? *process : NULL;
}

/* An earlier process with this pid lasts as long as its threads, but is no longer found. */
static struct kept_process *add_process(struct preamble *preamble, uint32_t pid)
{
	struct kept_process *process = NEW(struct kept_process);
	process->pid = pid;
	return kept_processes_insert(&preamble->processes, pid, NULL)->value = process;
}

static void leave(struct preamble *preamble, struct kept_process *process)
{
	if (!process || --process->thread_count)
		return;
	if (find_process(preamble, process->pid) == process)
		kept_processes_remove(&preamble->processes, process->pid);
	unmap_all(process);
	free(process);
}

static struct kept_thread *thread_of(struct preamble *preamble, uint32_t pid, uint32_t tid)
{
	struct kept_process *process = find_process(preamble, pid) ?: add_process(preamble, pid);
	struct kept_thread *thread = &kept_threads_insert(&preamble->threads, tid, NULL)->value;
	process->thread_count++;
	leave(preamble, thread->process);
	thread->process = process;
	return thread;
}

static void apply_fork(struct preamble *preamble, const struct record *record)
{
	const struct record_task *task = &record->task;
	const struct kept_thread *creator = kept_threads_find(&preamble->threads, task->parent_tid);
	struct kept_thread born = creator ? *creator : (struct kept_thread){ 0 };
	if (task->pid == task->tid && task->pid != task->parent_pid) {
		const struct kept_process *parent = find_process(preamble, task->parent_pid);
		struct kept_process *child = add_process(preamble, task->pid);
		child->parent_pid = task->parent_pid;
		if (parent && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
			vec_each (piece, &parent->pieces)
				vec_push(&child->pieces, share(*piece));
		}
	}
	struct kept_thread *thread = thread_of(preamble, task->pid, task->tid);
	memcpy(thread->name, born.name, NAME_SIZE);
	thread->has_exited = false;
}

static void apply_exit(struct preamble *preamble, uint32_t tid, uint64_t time)
{
	struct kept_thread *thread = kept_threads_find(&preamble->threads, tid);
	if (!thread || thread->has_exited)
		return;
	thread->has_exited = true;
	vec_push(&preamble->departures, (struct departure){ tid, time });
}

static void apply_comm(struct preamble *preamble, const struct record *record)
{
	struct kept_thread *thread = thread_of(preamble, record->comm.pid, record->comm.tid);
	snprintf(thread->name, NAME_SIZE, "%s", record->comm.name);
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	unmap_all(thread->process);
	if (!thread->has_exited)
		return;
	/* Another thread called exec and took over the id of the first. No record ends its own. */
	thread->has_exited = false;
	table_each (other, &preamble->threads) {
		if (other->value.process == thread->process && &other->value != thread)
			apply_exit(preamble, (uint32_t)other->key, record->time);
	}
}

static void bury(struct preamble *preamble, uint64_t now)
{
	struct departures *gone = &preamble->departures;
	size_t count = 0;
	for (; count < gone->count && gone->at[count].time + AFTERLIFE_NS < now; count++) {
		uint32_t tid = gone->at[count].tid;
		const struct kept_thread *thread = kept_threads_find(&preamble->threads, tid);
		if (!thread || !thread->has_exited)
			continue;
		leave(preamble, thread->process);
		kept_threads_remove(&preamble->threads, tid);
	}
	gone->count -= count;
	if (count)
		memmove(gone->at, gone->at + count, gone->count * sizeof *gone->at);
	preamble->next_burial = now + AFTERLIFE_NS;
}

/* `record` is NULL for nothing. */
static void replace(struct kept_records *records, uint64_t address, const struct record *record)
{
	struct kept_record **slot = &kept_records_insert(records, address, NULL)->value;
	release(*slot);
	if (record)
		*slot = keep(record);
	else
		kept_records_remove(records, address);
}

void preamble_apply(struct preamble *preamble, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
			replace(&preamble->kernel_mappings, mmap->start, record);
		else
			map(&thread_of(preamble, mmap->pid, mmap->tid)->process->pieces, record);
		break;
	case PERF_RECORD_KSYMBOL:
		replace(&preamble->kernel_symbols, record->ksymbol.address,
			record->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? NULL
										     : record);
		break;
	case PERF_RECORD_COMM:
		apply_comm(preamble, record);
		break;
	case PERF_RECORD_FORK:
		apply_fork(preamble, record);
		break;
	case PERF_RECORD_EXIT:
		if (record->time >= preamble->next_burial)
			bury(preamble, record->time);
		apply_exit(preamble, record->task.tid, record->time);
		break;
	default:
		break;
	}
}

/* Each of these records came in one of the same size, so it fits. */
static void put(const struct event *event, const struct record *record, struct text *out)
{
	error_tolerate(record_encode(event, record, out));
}

static void put_thread(const struct preamble *preamble, const struct event *event, uint32_t tid,
		       struct text *out)
{
	const struct kept_thread *thread = kept_threads_find(&preamble->threads, tid);
	if (!thread || find_process(preamble, thread->process->pid) != thread->process)
		return;
	uint32_t pid = thread->process->pid,
		 parent = tid == pid ? thread->process->parent_pid : pid;
	/* The flag says that the child does not start with its parent's mappings. */
	struct record record = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, .pid = pid,
				 .tid = tid, .task = { pid, parent, tid, parent } };
	if (parent)
		put(event, &record, out);
	record = (struct record){ PERF_RECORD_COMM, .pid = pid, .tid = tid,
				  .comm = { pid, tid, thread->name } };
	if (*thread->name)
		put(event, &record, out);
}

static void put_mappings(const struct event *event, const struct kept_process *process,
			 struct text *out)
{
	vec_each (piece, &process->pieces) {
		struct record record = piece->mapping->record;
		struct record_mmap *mmap = &record.mmap;
		record.pid = record.tid = mmap->pid = mmap->tid = process->pid;
		mmap->offset += piece->start - mmap->start;
		mmap->start = piece->start;
		mmap->size = piece->end - piece->start;
		put(event, &record, out);
	}
}

void preamble_encode(struct preamble *preamble, const struct event *event, uint64_t time,
		     struct text *out)
{
	bury(preamble, time);
	table_each (entry, &preamble->kernel_mappings)
		put(event, &entry->value->record, out);
	table_each (entry, &preamble->kernel_symbols)
		put(event, &entry->value->record, out);
	table_each (entry, &preamble->processes)
		put_thread(preamble, event, entry->value->pid, out);
	table_each (entry, &preamble->threads) {
		if (entry->key != entry->value.process->pid)
			put_thread(preamble, event, (uint32_t)entry->key, out);
	}
	table_each (entry, &preamble->processes)
		put_mappings(event, entry->value, out);
}

struct preamble *preamble_new(void)
{
	return NEW(struct preamble);
}

static void release_all(struct kept_records *records)
{
	table_each (entry, records)
		release(entry->value);
	kept_records_drop(records);
}

void preamble_free(struct preamble *preamble)
{
	if (!preamble)
		return;
	table_each (entry, &preamble->threads)
		leave(preamble, entry->value.process);
	kept_threads_drop(&preamble->threads);
	kept_processes_drop(&preamble->processes);
	release_all(&preamble->kernel_mappings);
	release_all(&preamble->kernel_symbols);
	departures_drop(&preamble->departures);
	free(preamble);
}
