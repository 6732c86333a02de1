#include "syscall/pointers.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/words.h"

/* clang-format off */
#define PAIR { COUNT_PAIR }
#define ARGUMENT(index) { COUNT_ARGUMENT, index }
#define RESULT_UP_TO(index) { COUNT_RESULT, index }
#define POINTED_AT_BY(index) { COUNT_POINTED_AT, index }
#define IF(index, value) .only_if = { index, UINT32_MAX, (uint32_t)(value) }
#define IF_FUTEX(operation) .only_if = { 1, (uint32_t)FUTEX_CMD_MASK, operation }
/* With this flag, TCP throws the data away and leaves the buffer as it was. */
#define UNLESS_TRUNCATING(index) .only_if = { index, MSG_TRUNC, 0 }

#define SELECTS "select _newselect pselect6"
#define POLLS "poll ppoll ppoll_time64"

static const struct pointer_rule rules[] = {
	{ "access acct chdir chmod chown chown32 chroot creat execve getxattr lchown lchown32 lgetxattr "
	  "link listxattr llistxattr lremovexattr lsetxattr lstat lstat64 mkdir mknod mount oldlstat "
	  "oldstat open pivot_root readlink removexattr rename rmdir setxattr stat stat64 statfs "
	  "statfs64 swapoff swapon symlink truncate truncate64 umount umount2 unlink uselib utime utimes",
	  0, ON_ENTRY, &layout_path },
	{ "execveat faccessat faccessat2 fchmodat fchmodat2 fchownat file_getattr file_setattr fspick "
	  "fstatat64 futimesat getxattrat inotify_add_watch link linkat listxattrat mkdirat mknodat mount "
	  "mount_setattr move_mount name_to_handle_at newfstatat open_tree open_tree_attr openat openat2 "
	  "pivot_root quotactl readlinkat removexattrat rename renameat renameat2 setxattrat statx "
	  "symlink unlinkat utimensat utimensat_time64", 1, ON_ENTRY, &layout_path },
	/* Some of those, if they are newer than the headers that sonde was built with. */
	{ "syscall_452 syscall_463 syscall_464 syscall_465 syscall_466 syscall_467 syscall_468 syscall_469",
	  1, ON_ENTRY, &layout_path },
	{ "symlinkat", 0, ON_ENTRY, &layout_path },
	{ "symlinkat", 2, ON_ENTRY, &layout_path },
	{ "linkat move_mount renameat renameat2", 3, ON_ENTRY, &layout_path },
	{ "fanotify_mark", 4, ON_ENTRY, &layout_path, .is_only_64_bit = true },

	{ "add_key delete_module fsopen memfd_create mq_open mq_unlink request_key", 0, ON_ENTRY, &layout_string },
	{ "add_key fgetxattr finit_module fremovexattr fsetxattr getxattr lgetxattr lremovexattr "
	  "lsetxattr removexattr request_key setxattr", 1, ON_ENTRY, &layout_string },
	{ "fsconfig init_module mount request_key", 2, ON_ENTRY, &layout_string },
	{ "getxattrat kexec_file_load removexattrat setxattrat", 3, ON_ENTRY, &layout_string },
	{ "execve", 1, ON_ENTRY, &layout_strings },
	{ "execveat", 2, ON_ENTRY, &layout_strings },
	{ "sethostname setdomainname", 0, ON_ENTRY, &layout_text, ARGUMENT(1) },
	{ "getcwd", 0, ON_SUCCESS, &layout_text, RESULT_UP_TO(1) },
	{ "readlink", 1, ON_SUCCESS, &layout_text, RESULT_UP_TO(2) },
	{ "readlinkat", 2, ON_SUCCESS, &layout_text, RESULT_UP_TO(3) },

	{ "write pwrite64 send sendto mq_timedsend", 1, ON_ENTRY, &layout_data, ARGUMENT(2) },
	{ "read pread64 mq_timedreceive listxattr llistxattr flistxattr", 1, ON_SUCCESS, &layout_data, RESULT_UP_TO(2) },
	{ "recv recvfrom", 1, ON_SUCCESS, &layout_data, RESULT_UP_TO(2), UNLESS_TRUNCATING(3) },
	{ "setxattr lsetxattr fsetxattr", 2, ON_ENTRY, &layout_data, ARGUMENT(3) },
	{ "getxattr lgetxattr fgetxattr", 2, ON_SUCCESS, &layout_data, RESULT_UP_TO(3) },
	{ "writev pwritev pwritev2", 1, ON_ENTRY, &layout_iovec, ARGUMENT(2) },
	{ "readv preadv preadv2", 1, ON_SUCCESS, &layout_iovec, ARGUMENT(2) },
	{ "sendmsg", 1, ON_ENTRY, &layout_msghdr },
	{ "sendmmsg", 1, ON_ENTRY, &layout_mmsghdr, ARGUMENT(2) },
	{ "recvmsg", 1, ON_ENTRY_ONLY, &layout_hidden_msghdr },
	{ "recvmsg", 1, ON_SUCCESS, &layout_msghdr, UNLESS_TRUNCATING(2) },
	{ "recvmmsg", 1, ON_ENTRY_ONLY, &layout_hidden_mmsghdr, ARGUMENT(2) },
	{ "recvmmsg", 1, ON_SUCCESS, &layout_mmsghdr, RESULT_UP_TO(2), UNLESS_TRUNCATING(3) },

	{ "bind connect", 1, ON_ENTRY, &layout_socket_address, ARGUMENT(2) },
	{ "sendto", 4, ON_ENTRY, &layout_socket_address, ARGUMENT(5) },
	{ "accept accept4 getpeername getsockname", 1, ON_SUCCESS, &layout_socket_address, POINTED_AT_BY(2) },
	{ "accept accept4 getpeername getsockname", 2, ON_ENTRY_ONLY, &layout_int },
	{ "accept accept4 getpeername getsockname", 2, ON_SUCCESS, &layout_int },
	{ "recvfrom", 4, ON_SUCCESS, &layout_socket_address, POINTED_AT_BY(5) },
	{ "recvfrom", 5, ON_ENTRY_ONLY, &layout_int },
	{ "recvfrom", 5, ON_SUCCESS, &layout_int },
	{ "setsockopt", 3, ON_ENTRY, &layout_socket_option, ARGUMENT(4) },
	{ "getsockopt", 3, ON_SUCCESS, &layout_socket_option, POINTED_AT_BY(4) },
	{ "getsockopt", 4, ON_ENTRY_ONLY, &layout_int },
	{ "getsockopt", 4, ON_SUCCESS, &layout_int },
	{ "socketpair", 3, ON_SUCCESS, &layout_int, PAIR },
	{ "pipe pipe2", 0, ON_SUCCESS, &layout_int, PAIR },

	{ "stat lstat fstat", 1, ON_SUCCESS, &layout_stat },
	{ "newfstatat", 2, ON_SUCCESS, &layout_stat },
	{ "statx", 4, ON_SUCCESS, &layout_statx },
	{ "statfs fstatfs", 1, ON_SUCCESS, &layout_statfs },
	{ "openat2", 2, ON_ENTRY, &layout_open_how },
	{ "utimensat", 2, ON_ENTRY, &layout_timespec, PAIR },
	{ "utimes", 1, ON_ENTRY, &layout_timeval, PAIR },
	{ "copy_file_range splice", 1, ON_ENTRY_ONLY, &layout_long },
	{ "copy_file_range splice", 3, ON_ENTRY_ONLY, &layout_long },
	{ "sendfile", 2, ON_ENTRY_ONLY, &layout_long },
	{ "fcntl", 2, ON_ENTRY, &layout_flock, IF(1, F_SETLK) },
	{ "fcntl", 2, ON_ENTRY, &layout_flock, IF(1, F_SETLKW) },
	{ "fcntl", 2, ON_ENTRY, &layout_flock, IF(1, F_OFD_SETLK) },
	{ "fcntl", 2, ON_ENTRY, &layout_flock, IF(1, F_OFD_SETLKW) },
	{ "fcntl", 2, ON_SUCCESS, &layout_flock, IF(1, F_GETLK) },
	{ "fcntl", 2, ON_SUCCESS, &layout_flock, IF(1, F_OFD_GETLK) },
	{ "ioctl", 2, ON_ENTRY, &layout_int, IF(1, FIONBIO) },
	{ "ioctl", 2, ON_SUCCESS, &layout_int, IF(1, FIONREAD) },
	{ "ioctl", 2, ON_ENTRY, &layout_winsize, IF(1, TIOCSWINSZ) },
	{ "ioctl", 2, ON_SUCCESS, &layout_winsize, IF(1, TIOCGWINSZ) },

	{ POLLS, 0, ON_ENTRY, &layout_asked_pollfd, ARGUMENT(1) },
	{ POLLS, 0, ON_SUCCESS, &layout_pollfd, ARGUMENT(1) },
	{ "ppoll", 2, ON_ENTRY_ONLY, &layout_timespec },
	{ "ppoll", 3, ON_ENTRY, &layout_signals },
	{ SELECTS, 1, ON_ENTRY, &layout_fd_set, ARGUMENT(0) },
	{ SELECTS, 2, ON_ENTRY, &layout_fd_set, ARGUMENT(0) },
	{ SELECTS, 3, ON_ENTRY, &layout_fd_set, ARGUMENT(0) },
	{ SELECTS, 1, ON_SUCCESS, &layout_fd_set, ARGUMENT(0) },
	{ SELECTS, 2, ON_SUCCESS, &layout_fd_set, ARGUMENT(0) },
	{ SELECTS, 3, ON_SUCCESS, &layout_fd_set, ARGUMENT(0) },
	{ "select _newselect", 4, ON_ENTRY_ONLY, &layout_timeval },
	{ "pselect6", 4, ON_ENTRY_ONLY, &layout_timespec },
	{ "epoll_ctl", 3, ON_ENTRY, &layout_epoll_event, IF(1, EPOLL_CTL_ADD) },
	{ "epoll_ctl", 3, ON_ENTRY, &layout_epoll_event, IF(1, EPOLL_CTL_MOD) },
	{ "epoll_wait epoll_pwait epoll_pwait2", 1, ON_SUCCESS, &layout_epoll_event, RESULT_UP_TO(2) },
	{ "epoll_pwait2", 3, ON_ENTRY, &layout_timespec },
	{ "epoll_pwait epoll_pwait2", 4, ON_ENTRY, &layout_signals },

	{ "nanosleep", 0, ON_ENTRY, &layout_timespec },
	{ "nanosleep", 1, ON_INTERRUPTION, &layout_timespec },
	{ "clock_nanosleep rt_sigtimedwait", 2, ON_ENTRY, &layout_timespec },
	{ "clock_nanosleep", 3, ON_INTERRUPTION, &layout_timespec },
	{ "clock_settime", 1, ON_ENTRY, &layout_timespec },
	{ "clock_gettime clock_getres sched_rr_get_interval", 1, ON_SUCCESS, &layout_timespec },
	{ "gettimeofday", 0, ON_SUCCESS, &layout_timeval },
	{ "settimeofday", 0, ON_ENTRY, &layout_timeval },
	{ "futex", 3, ON_ENTRY, &layout_timespec, IF_FUTEX(FUTEX_WAIT) },
	{ "futex", 3, ON_ENTRY, &layout_timespec, IF_FUTEX(FUTEX_WAIT_BITSET) },
	{ "semtimedop", 3, ON_ENTRY, &layout_timespec },
	{ "io_getevents mq_timedsend mq_timedreceive", 4, ON_ENTRY, &layout_timespec },
	{ "recvmmsg", 4, ON_ENTRY_ONLY, &layout_timespec },
	{ "timer_settime timerfd_settime", 2, ON_ENTRY, &layout_itimerspec },
	{ "timer_settime timerfd_settime", 3, ON_SUCCESS, &layout_itimerspec },
	{ "timer_gettime timerfd_gettime", 1, ON_SUCCESS, &layout_itimerspec },
	{ "setitimer", 1, ON_ENTRY, &layout_itimerval },
	{ "setitimer", 2, ON_SUCCESS, &layout_itimerval },
	{ "getitimer", 1, ON_SUCCESS, &layout_itimerval },

	{ "rt_sigaction", 1, ON_ENTRY, &layout_sigaction },
	{ "rt_sigaction", 2, ON_SUCCESS, &layout_sigaction },
	{ "rt_sigsuspend rt_sigtimedwait", 0, ON_ENTRY, &layout_signals },
	{ "rt_sigprocmask signalfd signalfd4", 1, ON_ENTRY, &layout_signals },
	{ "rt_sigprocmask", 2, ON_SUCCESS, &layout_signals },
	{ "rt_sigpending", 0, ON_SUCCESS, &layout_signals, IF(1, sizeof(uint64_t)) },
	{ "rt_sigtimedwait", 1, ON_SUCCESS, &layout_siginfo },
	{ "sigaltstack", 0, ON_ENTRY, &layout_signal_stack },
	{ "sigaltstack", 1, ON_SUCCESS, &layout_signal_stack },

	{ "clone3", 0, ON_ENTRY, &layout_clone_args },
	{ "wait4 waitpid", 1, ON_POSITIVE_RESULT, &layout_wait_status },
	{ "wait4", 3, ON_POSITIVE_RESULT, &layout_rusage },
	{ "waitid", 2, ON_SUCCESS, &layout_child_siginfo },
	{ "getrusage", 1, ON_SUCCESS, &layout_rusage },
	{ "getrlimit ugetrlimit", 1, ON_SUCCESS, &layout_rlimit },
	{ "setrlimit", 1, ON_ENTRY, &layout_rlimit },
	{ "prlimit64", 2, ON_ENTRY, &layout_rlimit64 },
	{ "prlimit64", 3, ON_SUCCESS, &layout_rlimit64 },
	{ "getresuid getresgid", 0, ON_SUCCESS, &layout_unsigned },
	{ "getresuid getresgid", 1, ON_SUCCESS, &layout_unsigned },
	{ "getresuid getresgid", 2, ON_SUCCESS, &layout_unsigned },
	{ "getgroups", 1, ON_SUCCESS, &layout_unsigned, RESULT_UP_TO(0) },
	{ "setgroups", 1, ON_ENTRY, &layout_unsigned, ARGUMENT(0) },
	{ "uname", 0, ON_SUCCESS, &layout_utsname },
	{ "sysinfo", 0, ON_SUCCESS, &layout_sysinfo },
};
/* clang-format on */

void pointer_rules_find(const char *call, bool is_32_bit, struct copy_limits limits,
			struct pointer_rules *out)
{
	for (const struct pointer_rule *rule = rules; rule < rules + COUNT(rules); rule++) {
		const struct layout *layout = rule->layout;
		if ((!is_32_bit || (layout->suits_32_bit && !rule->is_only_64_bit)) &&
		    (!limits.only_strings || layout->kind == LAYOUT_STRING) &&
		    layout_most_items(layout, limits) && is_among_words(call, rule->calls))
			vec_push(out, rule);
	}
}

bool syscall_takes_path(const char *call)
{
	for (const struct pointer_rule *rule = rules; rule < rules + COUNT(rules); rule++) {
		if (rule->layout == &layout_path && is_among_words(call, rule->calls))
			return true;
	}
	return false;
}
