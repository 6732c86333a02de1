#include "kernel/file_offsets.h"

#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/counter.h"

#define EVENT "file_offsets"

static const uint32_t marker = 0x50de0ff5;

static void probed_function(void)
{
	__asm__ volatile("" ::"r"(&marker));
}

/* `data` is a run-time address in the program, and becomes an offset in its file. */
static int to_file_offset(struct dl_phdr_info *program, size_t size UNUSED, void *data)
{
	uintptr_t *address = data, own = *address - program->dlpi_addr;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && own - segment->p_vaddr < segment->p_filesz)
			*address = own - segment->p_vaddr + segment->p_offset;
	}
	return 1; /* the program comes first */
}

uintptr_t own_file_offset(uintptr_t address)
{
	dl_iterate_phdr(to_file_offset, &address);
	return address;
}

struct error *own_event_open(struct tracefs *tracefs, const char *group, const char *event,
			     int *out)
{
	uint64_t id;
	TRY(tracefs_event_id(tracefs, group, event, &id));
	*out = event_open(&(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id },
			  0, -1, -1, 0);
	return *out < 0 ? error_errno(-*out, "cannot open its event") : NULL;
}

static struct error *count_markers_seen(struct tracefs *tracefs, const char *group, uint64_t *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO_FD fd = -1;
	TRY(own_event_open(tracefs, group, EVENT, &fd));
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER,
		  arena_printf(&scratch, "seen == %" PRIu32, marker)))
		return error_errno(errno, "cannot filter its event");
	void (*volatile call)(void) = probed_function;
	call();
	return read(fd, out, sizeof *out) < 0 ? error_errno(errno, "cannot read its event") : NULL;
}

struct error *kernel_doubles_file_offsets(struct tracefs *tracefs, const char *group, bool *out)
{
	uintptr_t address = (uintptr_t)probed_function, offset = own_file_offset(address);
	AUTO_FREE char *add =
		memory_printf("p:%s/" EVENT " /proc/self/exe:%#" PRIxPTR " seen=@+%" PRIdPTR ":u32",
			      group, offset, (intptr_t)((uintptr_t)&marker - address + offset) / 2);
	AUTO_FREE char *remove = memory_printf("-:%s/" EVENT, group);
	uint64_t seen = 0;
	struct error *err = tracefs_append(tracefs, "uprobe_events", add);
	if (!err) {
		err = count_markers_seen(tracefs, group, &seen);
		error_warn(tracefs_append(tracefs, "uprobe_events", remove));
	}
	*out = seen;
	return error_wrap(err, "cannot try how this kernel's probes read global variables");
}

/* Just past the next "@+" that starts an expression; NULL if there is none. */
static const char *next_file_offset(const char *text)
{
	for (const char *at = text; (at = strpbrk(at, " =(")); at++) {
		if (at[1] == '@' && at[2] == '+')
			return at + 3;
	}
	return NULL;
}

bool uses_file_offsets(const struct definition *site)
{
	return site->kind == PROBE_USER && next_file_offset(site->arguments);
}

struct error *halve_file_offsets(struct arena *arena, struct definition *site)
{
	AUTO(text) halved = { 0 };
	const char *rest = site->arguments;
	for (const char *number; (number = next_file_offset(rest));) {
		char *end;
		long long offset = strtoll(number, &end, 0);
		if (offset % 2)
			return error_hint(
				error_new(
					ERR_UNSUPPORTED,
					"%s reads a global variable at an odd address, which this "
					"kernel cannot do there",
					site->event),
				"it adds the offset in @+OFFSET twice; newer kernels do not");
		text_printf(&halved, "%.*s%lld", (int)(number - rest), rest, offset / 2);
		rest = end;
	}
	text_add(&halved, rest);
	site->arguments = arena_strdup(arena, text_string(&halved));
	return NULL;
}
