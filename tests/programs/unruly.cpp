// Exceptions, and the end of a thread, pass through work(). See unruly.c.
#include <cstdio>
#include <pthread.h>
#include <stdexcept>
#include <thread>

static int begun, returned, destroyed, caught;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

[[gnu::noipa]] int work(int n, void (*action)(int))
{
	begun++;
	Guard guard;
	try {
		action(n);
	} catch (int) {
		caught++;
	}
	returned++;
	return 2 * n + 1;
}

static void act(int n)
{
	if (n >= 10)
		work(n - 10, act);
	if (n % 10 == 1)
		throw n;
	if (n % 10 == 2)
		throw std::runtime_error("through every call");
	if (n == 5)
		pthread_exit(nullptr);
}

int main()
{
	for (int n : { 0, 1, 2, 3, 20, 21, 22, 23 }) {
		try {
			work(n, act);
		} catch (const std::exception &) {
			caught++;
		}
	}
	std::thread(work, 15, act).join();
	std::printf("%d %d destroyed %d caught %d\n", begun, returned, destroyed, caught);
	return 3;
}
