/* Does, within calls of work(), all that a probe on its return could disturb. Like its namesakes
 * in the other languages, it prints how many of those calls began, and how many returned. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_SIZE (256 << 10)

static struct {
	atomic_int begun, returned, cleaned, child_statuses;
} * counts;

__attribute__((noipa)) int work(int n, void (*action)(int))
{
	counts->begun++;
	action(n);
	counts->returned++;
	return 2 * n + 1;
}

static void rest(int n)
{
	(void)n;
}

static void in_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	pthread_create(&thread, NULL, body, argument);
	pthread_join(thread, NULL);
}

static ucontext_t home, fibers[3];

static void pause_fiber(int n)
{
	swapcontext(&fibers[n], &home);
}

static void fiber_body(int n)
{
	work(n, pause_fiber);
}

static void *resume(void *fiber)
{
	swapcontext(&home, fiber);
	return NULL;
}

/* Two calls begin on threads that then end, and all three end on this one. */
static void switch_stacks(void)
{
	for (int i = 0; i < 3; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack =
			(stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE };
		fibers[i].uc_link = &home;
		makecontext(&fibers[i], (void (*)(void))fiber_body, 1, i);
	}
	resume(&fibers[0]);
	in_thread(resume, &fibers[1]);
	in_thread(resume, &fibers[2]);
	resume(&fibers[1]);
	resume(&fibers[0]);
	resume(&fibers[2]);
}

static sigjmp_buf back;

static void jump(int n)
{
	siglongjmp(back, n);
}

static void handle(int number)
{
	work(100 + number, number == SIGUSR1 ? rest : jump);
}

static void signal_self(int n)
{
	raise(n % 2 ? SIGUSR1 : SIGUSR2);
}

/* The signal stack lies above the frames that it interrupts. */
static void take_signals(void)
{
	char stack[STACK_SIZE];
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_ONSTACK };
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	for (volatile int n = 10; n < 18; n++) {
		if (!sigsetjmp(back, 1))
			work(n, n < 14 ? signal_self : n % 2 ? jump : rest);
	}
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void end_thread(int n)
{
	if (n % 2)
		pthread_exit(NULL);
	pthread_cancel(pthread_self());
	pthread_testcancel();
}

static void clean_up(void *unused)
{
	counts->cleaned += !unused;
}

static void *doomed(void *n)
{
	pthread_cleanup_push(clean_up, NULL);
	work(*(int *)n, end_thread);
	pthread_cleanup_pop(0);
	return NULL;
}

static void reap(pid_t child)
{
	int status;
	waitpid(child, &status, 0);
	counts->child_statuses += status;
}

static void split(int n)
{
	pid_t child = fork();
	if (n && child)
		reap(child);
}

static void become_shell(int n)
{
	execl("/bin/sh", "sh", "-c", "exit 5", (char *)NULL);
	_exit(n);
}

static void spawn(int n)
{
	pid_t child = vfork();
	if (!child)
		_exit(work(n + 1, become_shell));
	reap(child);
}

static void allow_only_exit(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { sizeof rules / sizeof *rules, rules };
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		_exit(1);
}

static void make_processes(void)
{
	pid_t parent = getpid();
	work(30, split); /* it returns in both */
	if (getpid() != parent) {
		allow_only_exit();
		_exit(work(31, rest));
	}
	work(32, spawn);
}

int main(void)
{
	counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	switch_stacks();
	take_signals();
	in_thread(doomed, &(int){ 20 });
	in_thread(doomed, &(int){ 21 });
	make_processes();
	printf("%d %d cleaned %d statuses %d\n", counts->begun, counts->returned, counts->cleaned,
	       counts->child_statuses);
	return 3;
}
