/* Makes system calls whose arguments point at known things. Its one argument chooses which. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { IN = 40, OUT };

static void need(int holds)
{
	if (!holds)
		exit(1);
}

static void renumber(const int *fds)
{
	need(dup2(fds[0], IN) == IN && dup2(fds[1], OUT) == OUT);
}

static void make_pipe(void)
{
	int fds[2];
	need(pipe2(fds, O_NONBLOCK) == 0);
	renumber(fds);
}

static void data(void)
{
	char buffer[100], first[3];
	memset(buffer, 'x', sizeof buffer);
	make_pipe();
	need(read(IN, buffer, sizeof buffer) < 0);
	need(write(OUT, "a\0\xff\n", 4) == 4 && read(IN, buffer, sizeof buffer) == 4);
	need(write(OUT, "0123456789012345678901234567890123456789", 40) == 40);
	need(read(IN, buffer, sizeof buffer) == 40);
	need(writev(OUT, (struct iovec[]){ { "one", 3 }, { NULL, 0 }, { "two", 3 } }, 3) == 6);
	need(readv(IN, (struct iovec[]){ { first, 2 }, { buffer, 50 }, { first + 2, 1 } }, 3) == 6);
}

static void sockets(void)
{
	struct sockaddr_un here = { AF_UNIX, "here" }, there = { AF_UNIX, "there" }, from;
	renumber((int[]){ socket(AF_UNIX, SOCK_DGRAM, 0), socket(AF_UNIX, SOCK_DGRAM, 0) });
	need(bind(IN, (struct sockaddr *)&there, sizeof there) == 0);
	need(bind(OUT, (struct sockaddr *)&here, sizeof here) == 0);
	char buffer[20], other[20];
	struct mmsghdr sent[] = {
		{ { &there, sizeof there, &(struct iovec){ "first", 5 }, 1 } },
		{ { &there, sizeof there, &(struct iovec){ "2nd", 3 }, 1 } },
	};
	struct mmsghdr received[] = {
		{ { &from, sizeof from, &(struct iovec){ buffer, sizeof buffer }, 1 } },
		{ { NULL, 0, &(struct iovec){ other, sizeof other }, 1 } },
	};
	need(sendmmsg(OUT, sent, 2, 0) == 2 && recvmmsg(IN, received, 2, 0, NULL) == 2);

	/* There is room for only two letters of the sender's name. */
	memset(&from, 'x', sizeof from);
	received->msg_hdr.msg_namelen = 4;
	need(sendmsg(OUT, &sent->msg_hdr, 0) == 5 && recvmsg(IN, &received->msg_hdr, 0) == 5);
	need(sendto(OUT, "third", 5, 0, (struct sockaddr *)&there, sizeof there) == 5);
	need(recvfrom(IN, buffer, 2, 0, (struct sockaddr *)&from, &(socklen_t){ 4 }) == 2);

	struct sockaddr_in v4 = { AF_INET, htons(8080), { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 v6 = { AF_INET6, htons(443), .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_un hidden = { AF_UNIX, "\0abc" };
	need(connect(-1, (struct sockaddr *)&v4, sizeof v4) < 0);
	need(connect(-1, (struct sockaddr *)&v6, sizeof v6) < 0);
	need(connect(-1, (struct sockaddr *)&hidden, 5) < 0);
}

static void do_nothing(int signal)
{
	(void)signal;
}

static void structs(void)
{
	struct stat status;
	int file = open("made", O_CREAT | O_WRONLY, 0600);
	need(ftruncate(file, 12345) == 0 && stat("made", &status) == 0);
	need(stat("absent", &status) < 0 && stat("", &status) < 0);

	make_pipe();
	struct pollfd polled[] = { { IN, POLLIN, POLLERR }, { OUT, POLLIN | POLLOUT } };
	need(ppoll(polled, 2, &(struct timespec){ 5, 6 }, NULL) == 1);
	fd_set writable;
	FD_ZERO(&writable);
	FD_SET(IN, &writable);
	FD_SET(OUT, &writable);
	need(pselect(OUT + 1, NULL, &writable, NULL, NULL, NULL) == 1);
	int poller = epoll_create1(0);
	struct epoll_event events[3] = { { EPOLLOUT | EPOLLET, { .u64 = 0x1122334455667788 } } };
	need(epoll_ctl(poller, EPOLL_CTL_ADD, OUT, events) == 0);
	need(epoll_pwait(poller, events, 3, 0, NULL) == 1);

	struct rlimit limit = { 50, 60 };
	need(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = 55;
	need(prlimit(0, RLIMIT_NOFILE, &limit, &limit) == 0);

	struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_NODEFER };
	sigaddset(&action.sa_mask, SIGUSR2);
	sigaddset(&action.sa_mask, 40);
	need(sigaction(SIGALRM, &action, NULL) == 0);
	need(sigprocmask(SIG_SETMASK, &action.sa_mask, NULL) == 0);
	need(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL) == 0);
	struct timespec sleep = { 1000 };
	need(nanosleep(&sleep, &sleep) < 0);
	need(signal(SIGALRM, SIG_IGN) != SIG_ERR);

	if (fork() == 0)
		_exit(7);
	need(wait4(-1, &(int){ 0 }, 0, NULL) > 0);
}

/* A copy of the bytes in a page that has not been touched. */
static void *cold(const void *bytes, size_t size)
{
	int file = memfd_create("cold", 0);
	need(write(file, bytes, size) == (ssize_t)size);
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
}

#define COLD(text) ((char *)cold(text, sizeof(text)))

static void cold_pages(void)
{
	make_pipe();
	need(chdir(COLD("cold path")) < 0);
	need(write(OUT, COLD("cold data"), 9) == 9);
	need(write(-1, COLD("never read"), 10) < 0);
	uint64_t *set = cold(&(uint64_t){ 1 << (SIGUSR1 - 1) }, sizeof *set);
	need(syscall(SYS_rt_sigprocmask, SIG_BLOCK, set, set, sizeof *set) == 0);
	execve(COLD("/bin/true"), (char *[]){ "true", COLD("cold argument"), NULL }, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = { { "data", data },
		      { "sockets", sockets },
		      { "structs", structs },
		      { "cold", cold_pages } };
	for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof *parts; i++) {
		if (strcmp(argv[1], parts[i].name) == 0)
			parts[i].run();
	}
	return 0;
}
