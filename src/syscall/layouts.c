/* On the 64-bit machines that sonde runs on, the C library hands these structs to the kernel as
 * they are. The exception is sigaction. */
#include "syscall/layouts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

struct kernel_sigaction {
	uint64_t handler, flags, restorer, mask;
};

/* clang-format off */
#define SIZE_OF(type, member) sizeof(((type *)NULL)->member)
#define AS(name, type, member, kind, set) \
	{ name, offsetof(type, member), &(const struct layout){ kind, SIZE_OF(type, member), .names = (set) } }
#define SIGNED(type, member) AS(#member, type, member, LAYOUT_SIGNED, NULL)
#define UNSIGNED(type, member) AS(#member, type, member, LAYOUT_UNSIGNED, NULL)
#define HEX(type, member) AS(#member, type, member, LAYOUT_HEX, NULL)
#define CHARS(type, member) AS(#member, type, member, LAYOUT_CHARS, NULL)
#define NAMED(type, member, set) AS(#member, type, member, LAYOUT_UNSIGNED, &(set))
#define INNER(type, member, layout) { #member, offsetof(type, member), &(layout) }
#define STRUCT(type, ...) \
	.kind = LAYOUT_STRUCT, .size = sizeof(type), .members = (const struct layout_member[]){ __VA_ARGS__, { 0 } }

const struct layout layout_path = { LAYOUT_STRING, 1, .suits_32_bit = true };
const struct layout layout_string = { LAYOUT_STRING, 1, .suits_32_bit = true };
const struct layout layout_strings = { LAYOUT_STRINGS, sizeof(char *) };
const struct layout layout_data = { LAYOUT_DATA, 1, .suits_32_bit = true };
const struct layout layout_text = { LAYOUT_TEXT, 1, .suits_32_bit = true };
const struct layout layout_int = { LAYOUT_SIGNED, sizeof(int), .suits_32_bit = true };
const struct layout layout_unsigned = { LAYOUT_UNSIGNED, sizeof(unsigned) };
const struct layout layout_long = { LAYOUT_SIGNED, sizeof(long) };
const struct layout layout_signals = { LAYOUT_SIGNALS, sizeof(uint64_t) };
const struct layout layout_wait_status = { LAYOUT_WAIT_STATUS, sizeof(int), .suits_32_bit = true };
const struct layout layout_fd_set = { LAYOUT_FD_SET, 1 };
const struct layout layout_socket_address = { LAYOUT_SOCKET_ADDRESS, 1, .suits_32_bit = true };
const struct layout layout_socket_option = { LAYOUT_SOCKET_OPTION, 1, .suits_32_bit = true };
const struct layout layout_iovec = { LAYOUT_IOVEC, sizeof(struct iovec) };
const struct layout layout_msghdr = { LAYOUT_MESSAGE, sizeof(struct msghdr) };
const struct layout layout_mmsghdr = { LAYOUT_MESSAGE, sizeof(struct mmsghdr) };
const struct layout layout_hidden_msghdr = { LAYOUT_HIDDEN, sizeof(struct msghdr) };
const struct layout layout_hidden_mmsghdr = { LAYOUT_HIDDEN, sizeof(struct mmsghdr) };

const struct layout layout_timespec = {
	STRUCT(struct timespec, SIGNED(struct timespec, tv_sec), SIGNED(struct timespec, tv_nsec)),
};

const struct layout layout_timeval = {
	STRUCT(struct timeval, SIGNED(struct timeval, tv_sec), SIGNED(struct timeval, tv_usec)),
};

const struct layout layout_itimerspec = {
	STRUCT(struct itimerspec, INNER(struct itimerspec, it_interval, layout_timespec),
	       INNER(struct itimerspec, it_value, layout_timespec)),
};

const struct layout layout_itimerval = {
	STRUCT(struct itimerval, INNER(struct itimerval, it_interval, layout_timeval),
	       INNER(struct itimerval, it_value, layout_timeval)),
};

const struct layout layout_stat = {
	STRUCT(struct stat, NAMED(struct stat, st_mode, mode_names), SIGNED(struct stat, st_size),
	       UNSIGNED(struct stat, st_dev), UNSIGNED(struct stat, st_ino),
	       UNSIGNED(struct stat, st_nlink), UNSIGNED(struct stat, st_uid),
	       UNSIGNED(struct stat, st_gid), UNSIGNED(struct stat, st_rdev),
	       SIGNED(struct stat, st_blksize), SIGNED(struct stat, st_blocks),
	       INNER(struct stat, st_atim, layout_timespec), INNER(struct stat, st_mtim, layout_timespec),
	       INNER(struct stat, st_ctim, layout_timespec)),
	.brief_count = 2,
};

static const struct layout statx_time = {
	STRUCT(struct statx_timestamp, SIGNED(struct statx_timestamp, tv_sec),
	       UNSIGNED(struct statx_timestamp, tv_nsec)),
};

const struct layout layout_statx = {
	STRUCT(struct statx, HEX(struct statx, stx_mask), NAMED(struct statx, stx_mode, mode_names),
	       UNSIGNED(struct statx, stx_size), UNSIGNED(struct statx, stx_ino),
	       UNSIGNED(struct statx, stx_nlink), UNSIGNED(struct statx, stx_uid),
	       UNSIGNED(struct statx, stx_gid), UNSIGNED(struct statx, stx_blocks),
	       INNER(struct statx, stx_atime, statx_time), INNER(struct statx, stx_btime, statx_time),
	       INNER(struct statx, stx_ctime, statx_time), INNER(struct statx, stx_mtime, statx_time)),
	.brief_count = 3, .suits_32_bit = true,
};

const struct layout layout_statfs = {
	STRUCT(struct statfs, HEX(struct statfs, f_type), UNSIGNED(struct statfs, f_bsize),
	       UNSIGNED(struct statfs, f_blocks), UNSIGNED(struct statfs, f_bavail),
	       UNSIGNED(struct statfs, f_bfree), UNSIGNED(struct statfs, f_files),
	       UNSIGNED(struct statfs, f_ffree), UNSIGNED(struct statfs, f_namelen)),
	.brief_count = 4,
};

const struct layout layout_asked_pollfd = {
	STRUCT(struct pollfd, SIGNED(struct pollfd, fd), NAMED(struct pollfd, events, poll_event_names)),
	.suits_32_bit = true,
};

const struct layout layout_pollfd = {
	STRUCT(struct pollfd, SIGNED(struct pollfd, fd), NAMED(struct pollfd, events, poll_event_names),
	       NAMED(struct pollfd, revents, poll_event_names)),
	.suits_32_bit = true,
};

const struct layout layout_epoll_event = {
	STRUCT(struct epoll_event, NAMED(struct epoll_event, events, epoll_event_names),
	       HEX(struct epoll_event, data)),
	.suits_32_bit = true,
};

#define LIMITS \
	STRUCT(struct rlimit, NAMED(struct rlimit, rlim_cur, limit_names), NAMED(struct rlimit, rlim_max, limit_names))

const struct layout layout_rlimit = { LIMITS };
const struct layout layout_rlimit64 = { LIMITS, .suits_32_bit = true };

const struct layout layout_rusage = {
	STRUCT(struct rusage, INNER(struct rusage, ru_utime, layout_timeval),
	       INNER(struct rusage, ru_stime, layout_timeval), SIGNED(struct rusage, ru_maxrss),
	       SIGNED(struct rusage, ru_minflt), SIGNED(struct rusage, ru_majflt),
	       SIGNED(struct rusage, ru_inblock), SIGNED(struct rusage, ru_oublock),
	       SIGNED(struct rusage, ru_nvcsw), SIGNED(struct rusage, ru_nivcsw)),
	.brief_count = 2,
};

const struct layout layout_sigaction = {
	STRUCT(struct kernel_sigaction,
	       AS("sa_handler", struct kernel_sigaction, handler, LAYOUT_HEX, &handler_names),
	       AS("sa_mask", struct kernel_sigaction, mask, LAYOUT_SIGNALS, NULL),
	       AS("sa_flags", struct kernel_sigaction, flags, LAYOUT_UNSIGNED, &sigaction_flag_names)),
};

const struct layout layout_signal_stack = {
	STRUCT(stack_t, HEX(stack_t, ss_sp), SIGNED(stack_t, ss_flags), UNSIGNED(stack_t, ss_size)),
};

/* What the rest of one means depends on these. */
const struct layout layout_siginfo = {
	STRUCT(siginfo_t, NAMED(siginfo_t, si_signo, signal_names), SIGNED(siginfo_t, si_code)),
	.suits_32_bit = true,
};

const struct layout layout_child_siginfo = {
	STRUCT(siginfo_t, NAMED(siginfo_t, si_signo, signal_names),
	       NAMED(siginfo_t, si_code, child_event_names), SIGNED(siginfo_t, si_pid),
	       UNSIGNED(siginfo_t, si_uid), SIGNED(siginfo_t, si_status)),
};

const struct layout layout_utsname = {
	STRUCT(struct utsname, CHARS(struct utsname, sysname), CHARS(struct utsname, nodename),
	       CHARS(struct utsname, release), CHARS(struct utsname, version),
	       CHARS(struct utsname, machine)),
	.brief_count = 3, .suits_32_bit = true,
};

const struct layout layout_sysinfo = {
	STRUCT(struct sysinfo, SIGNED(struct sysinfo, uptime), UNSIGNED(struct sysinfo, totalram),
	       UNSIGNED(struct sysinfo, freeram), UNSIGNED(struct sysinfo, totalswap),
	       UNSIGNED(struct sysinfo, freeswap), UNSIGNED(struct sysinfo, procs),
	       UNSIGNED(struct sysinfo, mem_unit)),
	.brief_count = 3,
};

const struct layout layout_flock = {
	STRUCT(struct flock, NAMED(struct flock, l_type, lock_type_names),
	       NAMED(struct flock, l_whence, whence_names), SIGNED(struct flock, l_start),
	       SIGNED(struct flock, l_len)),
};

const struct layout layout_winsize = {
	STRUCT(struct winsize, UNSIGNED(struct winsize, ws_row), UNSIGNED(struct winsize, ws_col)),
	.suits_32_bit = true,
};

/* These two grow with the kernel. A program has at least their first versions. */
const struct layout layout_open_how = {
	LAYOUT_STRUCT, offsetof(struct open_how, resolve) + sizeof(uint64_t), .suits_32_bit = true,
	.members = (const struct layout_member[]){
		NAMED(struct open_how, flags, open_flag_names), NAMED(struct open_how, mode, mode_names),
		HEX(struct open_how, resolve), { 0 } },
};

const struct layout layout_clone_args = {
	LAYOUT_STRUCT, CLONE_ARGS_SIZE_VER0, .suits_32_bit = true,
	.members = (const struct layout_member[]){
		NAMED(struct clone_args, flags, clone_flag_names),
		NAMED(struct clone_args, exit_signal, signal_names), HEX(struct clone_args, stack),
		UNSIGNED(struct clone_args, stack_size), HEX(struct clone_args, tls), { 0 } },
};
/* clang-format on */

uint32_t layout_most_items(const struct layout *layout, struct copy_limits limits)
{
	switch (layout->kind) {
	case LAYOUT_DATA:
		return limits.data_bytes;
	case LAYOUT_TEXT:
	case LAYOUT_STRING:
		return MOST_STRING_BYTES;
	case LAYOUT_SOCKET_ADDRESS:
		return sizeof(struct sockaddr_storage);
	case LAYOUT_SOCKET_OPTION:
		return sizeof(int);
	case LAYOUT_FD_SET:
		return FD_SETSIZE;
	default:
		return limits.list_items;
	}
}
