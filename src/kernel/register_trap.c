#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/counter.h"
#include "kernel/thread_registers.h"

#define RING_SIZE ((size_t)128 << 10) /* the largest sample is half of it */
#define PERIOD_NS (20 * NS_PER_US)

static uint64_t sampled_mask(void)
{
	return arch_perf_reg_mask(arch_host()) & ~arch_host()->stale_perf_bits;
}

struct error *register_trap_open(uint32_t tid, struct register_trap *out)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = sampled_mask(),
		.sample_stack_user = STACK_COPY_MAX,
		.wakeup_events = 1,
		.disabled = true,
	};
	*out = (struct register_trap){ .fd = event_open(&attr, (int)tid, -1, -1, 0),
				       .size = RING_SIZE + (size_t)getpagesize() };
	if (out->fd == -EACCES) {
		attr.exclude_kernel = attr.exclude_hv = true;
		out->fd = event_open(&attr, (int)tid, -1, -1, 0);
	}
	if (out->fd < 0)
		return error_errno(-out->fd, "cannot sample thread %u", tid);
	void *ring = mmap(NULL, out->size, PROT_READ | PROT_WRITE, MAP_SHARED, out->fd, 0);
	out->ring = ring == MAP_FAILED ? NULL : ring;
	if (out->ring && ioctl(out->fd, PERF_EVENT_IOC_REFRESH, 1) == 0) /* it stops after one */
		return NULL;
	struct error *err = error_errno(errno, "cannot sample thread %u", tid);
	register_trap_drop(out);
	return err;
}

bool register_trap_read(const struct register_trap *trap, struct thread_snapshot *thread,
			struct bytes *stack)
{
	uint64_t written = __atomic_load_n(&trap->ring->data_head, __ATOMIC_ACQUIRE);
	const uint8_t *data = (const uint8_t *)trap->ring + trap->size - RING_SIZE;
	struct cursor c = cursor_over((struct bytes){ data, MIN(written, RING_SIZE) }, false);
	uint32_t type = cursor_u32(&c);
	cursor_u32(&c);
	uint64_t abi = cursor_u64(&c);
	if (type != PERF_RECORD_SAMPLE || abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	thread->state = THREAD_RUNNING;
	thread->syscall = NO_SYSCALL;
	thread->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	thread->register_mask = sampled_mask();
	for (uint64_t left = thread->register_mask; left; left &= left - 1)
		thread->registers[__builtin_ctzll(left)] = cursor_u64(&c);
	*stack = cursor_bytes(&c, cursor_u64(&c));
	uint64_t valid = stack->size ? cursor_u64(&c) : 0;
	stack->size = MIN(stack->size, valid);
	return !c.failed;
}

void register_trap_drop(struct register_trap *trap)
{
	if (trap->ring)
		munmap(TAKE(trap->ring), trap->size);
	fd_drop(&trap->fd);
}
