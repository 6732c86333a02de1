/* usage: brood GATE
 * Forks children, and each of them a grandchild, until the file GATE exists. Then every one of them
 * calls hit() once, and their number is printed. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_CHILDREN 150

__attribute__((noinline)) void hit(void)
{
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	int go[2], children = 0;
	if (argc != 2 || pipe(go) != 0)
		return 2;
	for (; access(argv[1], F_OK) != 0; usleep(2000)) {
		if (children == MOST_CHILDREN)
			continue;
		children++;
		if (fork() != 0)
			continue;
		close(go[1]);
		usleep(1000);
		fork();
		if (read(go[0], &(char){ 0 }, 1) == 0)
			hit();
		wait(NULL);
		_exit(0);
	}
	close(go[1]);
	while (wait(NULL) > 0)
		;
	printf("%d\n", 2 * children);
	return 0;
}
