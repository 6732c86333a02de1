#include "syscall/names.h"

#include <asm/termbits.h> /* the kernel's termios, whose size is part of some ioctls */
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A name applies if the number has `value` in the bits of `mask`, and no earlier name has taken
 * any of those bits. */
struct name {
	const char *text;
	uint64_t value, mask;
};

/* clang-format off */
#define PART(prefix, name, mask) { #name, (uint32_t)(prefix##name), (uint32_t)(mask) }
#define BITS(prefix, name) { #name, (uint32_t)(prefix##name), (uint32_t)(prefix##name) }
#define WHOLE(prefix, name) { #name, (uint32_t)(prefix##name), UINT32_MAX }

#define SA_RESTORER 0x04000000 /* which the C library keeps to itself */
#define SOCKET_TYPE_MASK 0xf
#define COMMAND(name) PART(FUTEX_, name, FUTEX_CMD_MASK)

static const struct name folder_fds[] = { WHOLE(AT_FD, CWD) };

static const struct name open_flags[] = {
	PART(O_, RDONLY, O_ACCMODE), PART(O_, RDWR, O_ACCMODE), BITS(O_, APPEND), BITS(O_, ASYNC),
	BITS(O_, CLOEXEC), BITS(O_, CREAT), BITS(O_, DIRECT), BITS(O_, TMPFILE), BITS(O_, DIRECTORY),
	BITS(O_, EXCL), BITS(O_, NOFOLLOW), BITS(O_, NOATIME), BITS(O_, NOCTTY), BITS(O_, NONBLOCK),
	BITS(O_, PATH), BITS(O_, SYNC), BITS(O_, DSYNC), BITS(O_, TRUNC), PART(O_, WRONLY, O_ACCMODE),
};

static const struct name fd_flags[] = { BITS(O_, CLOEXEC), BITS(O_, NONBLOCK) };

static const struct name modes[] = {
	PART(S_, IFSOCK, S_IFMT), PART(S_, IFLNK, S_IFMT), PART(S_, IFREG, S_IFMT),
	PART(S_, IFBLK, S_IFMT), PART(S_, IFDIR, S_IFMT), PART(S_, IFCHR, S_IFMT),
	PART(S_, IFIFO, S_IFMT), BITS(S_, ISUID), BITS(S_, ISGID), BITS(S_, ISVTX),
	{ "IRWXUGO", 0777, 0777 }, { "IRUGO", 0444, 0444 }, { "IWUGO", 0222, 0222 },
	{ "IXUGO", 0111, 0111 }, BITS(S_, IRWXU), BITS(S_, IRUSR), BITS(S_, IWUSR), BITS(S_, IXUSR),
	BITS(S_, IRWXG), BITS(S_, IRGRP), BITS(S_, IWGRP), BITS(S_, IXGRP), BITS(S_, IRWXO),
	BITS(S_, IROTH), BITS(S_, IWOTH), BITS(S_, IXOTH),
};

static const struct name access_modes[] = {
	{ "F", F_OK, UINT32_MAX }, { "R", R_OK, R_OK }, { "W", W_OK, W_OK }, { "X", X_OK, X_OK },
};

static const struct name at_flags[] = {
	BITS(AT_, SYMLINK_NOFOLLOW), BITS(AT_, SYMLINK_FOLLOW), BITS(AT_, NO_AUTOMOUNT),
	BITS(AT_, EMPTY_PATH), BITS(AT_, STATX_FORCE_SYNC), BITS(AT_, STATX_DONT_SYNC),
};

static const struct name access_flags[] = {
	BITS(AT_, EACCESS), BITS(AT_, SYMLINK_NOFOLLOW), BITS(AT_, EMPTY_PATH),
};

static const struct name unlink_flags[] = { BITS(AT_, REMOVEDIR) };

static const struct name whences[] = {
	WHOLE(SEEK_, SET), WHOLE(SEEK_, CUR), WHOLE(SEEK_, END), WHOLE(SEEK_, DATA), WHOLE(SEEK_, HOLE),
};

static const struct name fcntl_commands[] = {
	WHOLE(F_, DUPFD), WHOLE(F_, GETFD), WHOLE(F_, SETFD), WHOLE(F_, GETFL), WHOLE(F_, SETFL),
	WHOLE(F_, GETLK), WHOLE(F_, SETLK), WHOLE(F_, SETLKW), WHOLE(F_, SETOWN), WHOLE(F_, GETOWN),
	WHOLE(F_, OFD_GETLK), WHOLE(F_, OFD_SETLK), WHOLE(F_, OFD_SETLKW), WHOLE(F_, DUPFD_CLOEXEC),
	WHOLE(F_, SETPIPE_SZ), WHOLE(F_, GETPIPE_SZ), WHOLE(F_, ADD_SEALS), WHOLE(F_, GET_SEALS),
};

static const struct name flock_commands[] = {
	BITS(LOCK_, SH), BITS(LOCK_, EX), BITS(LOCK_, NB), BITS(LOCK_, UN),
};

static const struct name ioctl_commands[] = {
	WHOLE(, TCGETS), WHOLE(, TCSETS), WHOLE(, TCSETSW), WHOLE(, TCSETSF), WHOLE(, TIOCSCTTY),
	WHOLE(, TIOCGWINSZ), WHOLE(, TIOCSWINSZ), WHOLE(, TIOCGPGRP), WHOLE(, TIOCSPGRP),
	WHOLE(, FIONREAD), WHOLE(, FIONBIO), WHOLE(, FIOCLEX), WHOLE(, FIONCLEX),
};

static const struct name protections[] = {
	WHOLE(PROT_, NONE), BITS(PROT_, READ), BITS(PROT_, WRITE), BITS(PROT_, EXEC),
	BITS(PROT_, GROWSDOWN), BITS(PROT_, GROWSUP),
};

static const struct name mmap_flags[] = {
	PART(MAP_, SHARED, MAP_TYPE), PART(MAP_, PRIVATE, MAP_TYPE),
	PART(MAP_, SHARED_VALIDATE, MAP_TYPE), BITS(MAP_, FIXED), BITS(MAP_, ANONYMOUS),
	BITS(MAP_, GROWSDOWN), BITS(MAP_, DENYWRITE), BITS(MAP_, EXECUTABLE), BITS(MAP_, LOCKED),
	BITS(MAP_, NORESERVE), BITS(MAP_, POPULATE), BITS(MAP_, NONBLOCK), BITS(MAP_, STACK),
	BITS(MAP_, HUGETLB), BITS(MAP_, SYNC), BITS(MAP_, FIXED_NOREPLACE),
};

static const struct name mremap_flags[] = {
	BITS(MREMAP_, MAYMOVE), BITS(MREMAP_, FIXED), BITS(MREMAP_, DONTUNMAP),
};

static const struct name advices[] = {
	WHOLE(MADV_, NORMAL), WHOLE(MADV_, RANDOM), WHOLE(MADV_, SEQUENTIAL), WHOLE(MADV_, WILLNEED),
	WHOLE(MADV_, DONTNEED), WHOLE(MADV_, FREE), WHOLE(MADV_, REMOVE), WHOLE(MADV_, DONTFORK),
	WHOLE(MADV_, DOFORK), WHOLE(MADV_, MERGEABLE), WHOLE(MADV_, HUGEPAGE),
	WHOLE(MADV_, NOHUGEPAGE), WHOLE(MADV_, DONTDUMP), WHOLE(MADV_, DODUMP),
	WHOLE(MADV_, WIPEONFORK), WHOLE(MADV_, COLD), WHOLE(MADV_, PAGEOUT),
};

static const struct name futex_operations[] = {
	COMMAND(WAIT), COMMAND(WAKE), COMMAND(REQUEUE), COMMAND(CMP_REQUEUE), COMMAND(WAKE_OP),
	COMMAND(LOCK_PI), COMMAND(UNLOCK_PI), COMMAND(TRYLOCK_PI), COMMAND(WAIT_BITSET),
	COMMAND(WAKE_BITSET), COMMAND(WAIT_REQUEUE_PI), COMMAND(CMP_REQUEUE_PI),
	BITS(FUTEX_, PRIVATE_FLAG), BITS(FUTEX_, CLOCK_REALTIME),
};

static const struct name clone_flags[] = {
	BITS(CLONE_, VM), BITS(CLONE_, FS), BITS(CLONE_, FILES), BITS(CLONE_, SIGHAND),
	BITS(CLONE_, PIDFD), BITS(CLONE_, PTRACE), BITS(CLONE_, VFORK), BITS(CLONE_, PARENT),
	BITS(CLONE_, THREAD), BITS(CLONE_, NEWNS), BITS(CLONE_, SYSVSEM), BITS(CLONE_, SETTLS),
	BITS(CLONE_, PARENT_SETTID), BITS(CLONE_, CHILD_CLEARTID), BITS(CLONE_, UNTRACED),
	BITS(CLONE_, CHILD_SETTID), BITS(CLONE_, NEWCGROUP), BITS(CLONE_, NEWUTS),
	BITS(CLONE_, NEWIPC), BITS(CLONE_, NEWUSER), BITS(CLONE_, NEWPID), BITS(CLONE_, NEWNET),
	BITS(CLONE_, IO),
};

static const struct name wait_options[] = {
	BITS(W, NOHANG), BITS(W, UNTRACED), BITS(W, EXITED), BITS(W, CONTINUED), BITS(W, NOWAIT),
	BITS(__W, ALL),
};

static const struct name signals[] = {
	WHOLE(SIG, HUP), WHOLE(SIG, INT), WHOLE(SIG, QUIT), WHOLE(SIG, ILL), WHOLE(SIG, TRAP),
	WHOLE(SIG, ABRT), WHOLE(SIG, BUS), WHOLE(SIG, FPE), WHOLE(SIG, KILL), WHOLE(SIG, USR1),
	WHOLE(SIG, SEGV), WHOLE(SIG, USR2), WHOLE(SIG, PIPE), WHOLE(SIG, ALRM), WHOLE(SIG, TERM),
	WHOLE(SIG, CHLD), WHOLE(SIG, CONT), WHOLE(SIG, STOP), WHOLE(SIG, TSTP), WHOLE(SIG, TTIN),
	WHOLE(SIG, TTOU), WHOLE(SIG, URG), WHOLE(SIG, XCPU), WHOLE(SIG, XFSZ), WHOLE(SIG, VTALRM),
	WHOLE(SIG, PROF), WHOLE(SIG, WINCH), WHOLE(SIG, IO), WHOLE(SIG, PWR), WHOLE(SIG, SYS),
};

static const struct name mask_changes[] = {
	WHOLE(SIG_, BLOCK), WHOLE(SIG_, UNBLOCK), WHOLE(SIG_, SETMASK),
};

static const struct name resources[] = {
	WHOLE(RLIMIT_, CPU), WHOLE(RLIMIT_, FSIZE), WHOLE(RLIMIT_, DATA), WHOLE(RLIMIT_, STACK),
	WHOLE(RLIMIT_, CORE), WHOLE(RLIMIT_, RSS), WHOLE(RLIMIT_, NPROC), WHOLE(RLIMIT_, NOFILE),
	WHOLE(RLIMIT_, MEMLOCK), WHOLE(RLIMIT_, AS), WHOLE(RLIMIT_, LOCKS), WHOLE(RLIMIT_, SIGPENDING),
	WHOLE(RLIMIT_, MSGQUEUE), WHOLE(RLIMIT_, NICE), WHOLE(RLIMIT_, RTPRIO), WHOLE(RLIMIT_, RTTIME),
};

static const struct name prctl_options[] = {
	WHOLE(PR_, SET_PDEATHSIG), WHOLE(PR_, GET_DUMPABLE), WHOLE(PR_, SET_DUMPABLE),
	WHOLE(PR_, SET_KEEPCAPS), WHOLE(PR_, SET_NAME), WHOLE(PR_, GET_NAME), WHOLE(PR_, SET_SECCOMP),
	WHOLE(PR_, CAPBSET_READ), WHOLE(PR_, CAPBSET_DROP), WHOLE(PR_, SET_TIMERSLACK),
	WHOLE(PR_, SET_CHILD_SUBREAPER), WHOLE(PR_, SET_NO_NEW_PRIVS), WHOLE(PR_, CAP_AMBIENT),
};

static const struct name clocks[] = {
	WHOLE(CLOCK_, REALTIME), WHOLE(CLOCK_, MONOTONIC), WHOLE(CLOCK_, PROCESS_CPUTIME_ID),
	WHOLE(CLOCK_, THREAD_CPUTIME_ID), WHOLE(CLOCK_, MONOTONIC_RAW), WHOLE(CLOCK_, REALTIME_COARSE),
	WHOLE(CLOCK_, MONOTONIC_COARSE), WHOLE(CLOCK_, BOOTTIME), WHOLE(CLOCK_, TAI),
};

static const struct name families[] = {
	WHOLE(AF_, LOCAL), WHOLE(AF_, INET), WHOLE(AF_, INET6), WHOLE(AF_, NETLINK), WHOLE(AF_, PACKET),
	WHOLE(AF_, CAN), WHOLE(AF_, BLUETOOTH), WHOLE(AF_, ALG), WHOLE(AF_, VSOCK), WHOLE(AF_, XDP),
};

static const struct name socket_types[] = {
	PART(SOCK_, STREAM, SOCKET_TYPE_MASK), PART(SOCK_, DGRAM, SOCKET_TYPE_MASK),
	PART(SOCK_, RAW, SOCKET_TYPE_MASK), PART(SOCK_, SEQPACKET, SOCKET_TYPE_MASK),
	BITS(SOCK_, CLOEXEC), BITS(SOCK_, NONBLOCK),
};

static const struct name socket_levels[] = {
	WHOLE(SOL_, SOCKET), WHOLE(IPPROTO_, IP), WHOLE(IPPROTO_, TCP), WHOLE(IPPROTO_, UDP),
	WHOLE(IPPROTO_, IPV6), WHOLE(IPPROTO_, ICMPV6),
};

static const struct name message_flags[] = {
	BITS(MSG_, OOB), BITS(MSG_, PEEK), BITS(MSG_, DONTROUTE), BITS(MSG_, TRUNC),
	BITS(MSG_, DONTWAIT), BITS(MSG_, EOR), BITS(MSG_, WAITALL), BITS(MSG_, CONFIRM),
	BITS(MSG_, ERRQUEUE), BITS(MSG_, NOSIGNAL), BITS(MSG_, MORE), BITS(MSG_, WAITFORONE),
	BITS(MSG_, ZEROCOPY), BITS(MSG_, FASTOPEN), BITS(MSG_, CMSG_CLOEXEC),
};

static const struct name epoll_operations[] = {
	WHOLE(EPOLL_CTL_, ADD), WHOLE(EPOLL_CTL_, DEL), WHOLE(EPOLL_CTL_, MOD),
};

static const struct name random_flags[] = {
	BITS(GRND_, NONBLOCK), BITS(GRND_, RANDOM), BITS(GRND_, INSECURE),
};

static const struct name poll_events[] = {
	BITS(POLL, IN), BITS(POLL, PRI), BITS(POLL, OUT), BITS(POLL, ERR), BITS(POLL, HUP),
	BITS(POLL, NVAL), BITS(POLL, RDNORM), BITS(POLL, RDBAND), BITS(POLL, WRNORM),
	BITS(POLL, WRBAND), BITS(POLL, RDHUP),
};

static const struct name epoll_events[] = {
	BITS(EPOLL, IN), BITS(EPOLL, PRI), BITS(EPOLL, OUT), BITS(EPOLL, ERR), BITS(EPOLL, HUP),
	BITS(EPOLL, RDNORM), BITS(EPOLL, WRNORM), BITS(EPOLL, RDHUP), BITS(EPOLL, EXCLUSIVE),
	BITS(EPOLL, WAKEUP), BITS(EPOLL, ONESHOT), BITS(EPOLL, ET),
};

static const struct name limits[] = { { "INFINITY", UINT64_MAX, UINT64_MAX } };

static const struct name handlers[] = { { "DFL", 0, UINT64_MAX }, { "IGN", 1, UINT64_MAX } };

static const struct name sigaction_flags[] = {
	BITS(SA_, NOCLDSTOP), BITS(SA_, NOCLDWAIT), BITS(SA_, SIGINFO), BITS(SA_, ONSTACK),
	BITS(SA_, RESTART), BITS(SA_, NODEFER), BITS(SA_, RESETHAND), BITS(SA_, RESTORER),
};

static const struct name child_events[] = {
	WHOLE(CLD_, EXITED), WHOLE(CLD_, KILLED), WHOLE(CLD_, DUMPED), WHOLE(CLD_, TRAPPED),
	WHOLE(CLD_, STOPPED), WHOLE(CLD_, CONTINUED),
};

static const struct name lock_types[] = { WHOLE(F_, RDLCK), WHOLE(F_, WRLCK), WHOLE(F_, UNLCK) };

#define SET(calls, arguments, names) { calls, arguments, names, COUNT(names) }

/* Calls and arguments are patterns, with | between alternatives. The first match wins. */
static const struct name_set {
	const char *calls, *arguments;
	const struct name *names;
	size_t count;
} sets[] = {
	SET("*", "dfd|olddfd|newdfd|from_dfd|to_dfd", folder_fds),
	SET("execveat", "fd", folder_fds),
	SET("open|openat|open_by_handle_at", "flags", open_flags),
	SET("pipe2|dup3|accept4|eventfd2|epoll_create1|inotify_init1|signalfd4|timerfd_create", "flags", fd_flags),
	SET("open|openat|creat|*chmod*|mkdir*|mknod*", "mode", modes),
	SET("*access*", "mode", access_modes),
	SET("faccessat2", "flags", access_flags),
	SET("unlinkat", "flag", unlink_flags),
	SET("*statat|statx|fchownat|linkat|utimensat|execveat", "flag|flags", at_flags),
	SET("lseek", "whence", whences),
	SET("fcntl", "cmd", fcntl_commands),
	SET("flock", "cmd", flock_commands),
	SET("ioctl", "cmd", ioctl_commands),
	SET("*", "prot", protections),
	SET("mmap", "flags", mmap_flags),
	SET("mremap", "flags", mremap_flags),
	SET("*madvise", "behavior", advices),
	SET("futex", "op", futex_operations),
	SET("clone|unshare|setns", "*flags", clone_flags),
	SET("wait4|waitid", "options", wait_options),
	SET("*kill|*signal|*sigaction|*sigqueueinfo", "sig", signals),
	SET("*sigprocmask", "how", mask_changes),
	SET("*rlimit*", "resource", resources),
	SET("prctl", "option", prctl_options),
	SET("*", "which_clock|clockid", clocks),
	SET("socket*", "family", families),
	SET("socket*", "type", socket_types),
	SET("?etsockopt", "level", socket_levels),
	SET("send*|recv*", "flags", message_flags),
	SET("epoll_ctl", "op", epoll_operations),
	SET("getrandom", "flags", random_flags),
};

#define OF_MEMBERS(list) { .names = (list), .count = COUNT(list) }

const struct name_set mode_names = OF_MEMBERS(modes), open_flag_names = OF_MEMBERS(open_flags),
	whence_names = OF_MEMBERS(whences), clone_flag_names = OF_MEMBERS(clone_flags),
	signal_names = OF_MEMBERS(signals), family_names = OF_MEMBERS(families),
	message_flag_names = OF_MEMBERS(message_flags), poll_event_names = OF_MEMBERS(poll_events),
	epoll_event_names = OF_MEMBERS(epoll_events), limit_names = OF_MEMBERS(limits),
	handler_names = OF_MEMBERS(handlers), sigaction_flag_names = OF_MEMBERS(sigaction_flags),
	child_event_names = OF_MEMBERS(child_events), lock_type_names = OF_MEMBERS(lock_types);
/* clang-format on */

static bool is_among(const char *patterns, const char *name)
{
	AUTO_FREE char *any = memory_printf("@(%s)", patterns);
	return fnmatch(any, name, FNM_EXTMATCH) == 0;
}

const struct name_set *syscall_name_set(const char *call, const char *argument)
{
	for (size_t i = 0; i < COUNT(sets); i++) {
		if (is_among(sets[i].arguments, argument) && is_among(sets[i].calls, call))
			return &sets[i];
	}
	return NULL;
}

bool name_set_spell(const struct name_set *set, uint64_t number, struct text *out)
{
	uint64_t taken = 0;
	for (const struct name *name = set->names; name < set->names + set->count; name++) {
		if (name->mask & taken || (number & name->mask) != name->value)
			continue;
		if (taken && set->names != access_modes)
			text_add_char(out, '|');
		text_add(out, name->text);
		taken |= name->mask;
	}
	if (taken && taken != UINT32_MAX && number & ~taken) {
		text_add(out, "|0x");
		text_add_hex(out, number & ~taken, 0, ' ');
	}
	return taken;
}
