/* usage: busy GATE
 * Calls often() until that file exists. It then tells seldom() whether often()'s code is as in its
 * twin, which has no probe. */
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

KEEP long often(long number)
{
	return number + 1;
}

KEEP long twin(long number)
{
	return number + 1;
}

KEEP int seldom(int is_clean)
{
	return is_clean - 1;
}

int main(int argc, char **argv)
{
	while (argc > 1 && access(argv[1], F_OK) != 0) {
		for (long i = 0; i < 1000;)
			i = often(i);
	}
	seldom(memcmp((const void *)often, (const void *)twin, 5) == 0);
	return 0;
}
