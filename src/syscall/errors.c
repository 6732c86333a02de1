#include "syscall/errors.h"

#include <string.h>

#include "base/memory.h"

#define FIRST_KERNEL_ERRNO 512

/* A tracer sees these before the kernel restarts the call, or turns them into EINTR. */
static const char *const kernel_errnos[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
					     NULL, "ERESTART_RESTARTBLOCK" };

static const char *kernel_errno_name(int number)
{
	size_t index = (size_t)number - FIRST_KERNEL_ERRNO;
	return index < COUNT(kernel_errnos) ? kernel_errnos[index] : NULL;
}

bool errno_has_name(int number)
{
	return strerrorname_np(number) || kernel_errno_name(number);
}

const char *errno_name(int number)
{
	return strerrorname_np(number) ?: kernel_errno_name(number) ?: NAMELESS_ERRNO;
}

const char *errno_description(int number)
{
	return kernel_errno_name(number) ? "Interrupted by a signal" : strerror(number);
}
