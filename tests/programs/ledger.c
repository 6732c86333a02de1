/* usage: ledger [GATE]
 * Writes its variables in known places, with known values. With GATE, it first waits until that
 * file exists. Built with -DLIBRARY, it is the library that the program needs. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

#ifdef LIBRARY
int fees; /* the program names it too, so the loader moves it there */
static volatile int audits;

__attribute__((constructor)) static void open_books(void)
{
	audits = 1;
}

KEEP void charge(int fee)
{
	fees += fee;
	audits = 2;
}
#else
extern int fees;
void charge(int fee);

#define TELLERS 4
#define DEPOSITS 500

volatile long balance, total, spare;
volatile struct {
	char name[16];
	int limit;
	unsigned flag : 1;
} config;
volatile struct __attribute__((packed, aligned(8))) {
	char tag;
	int skewed;
} packed;
volatile long *volatile cursor = &balance;
__thread volatile int own;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void open_account(void)
{
	balance = 100;
}

KEEP void withdraw(long amount)
{
	static volatile int withdrawals;
	balance -= amount; /* the write */
	withdrawals++;
}

KEEP long inspect(void)
{
	return balance;
}

static void *teller(void *argument)
{
	for (int i = 0; i < DEPOSITS; i++) {
		pthread_mutex_lock(&lock);
		total++;
		pthread_mutex_unlock(&lock);
	}
	return argument;
}

int main(int argc, char **argv)
{
	while (argc > 1 && access(argv[1], F_OK) != 0)
		usleep(5000);
	for (long amount = 1; amount <= 3; amount++)
		withdraw(amount);
	config.limit = (int)inspect();
	own = packed.skewed = fees;
	charge(5);
	pthread_t tellers[TELLERS];
	for (int i = 0; i < TELLERS; i++)
		pthread_create(&tellers[i], NULL, teller, NULL);
	for (int i = 0; i < TELLERS; i++)
		pthread_join(tellers[i], NULL);
	if (fork() == 0)
		spare = 7;
	else
		wait(NULL);
	return 0;
}
#endif
