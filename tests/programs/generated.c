/* x86-64: calls leaf() through generated code that keeps no frame record, and that leaves the frame
 * pointer at zeros on the heap, which read like the record of an outermost frame. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

volatile long latest;

__attribute__((noinline)) void leaf(void)
{
	latest++;
}

int main(void)
{
	static const unsigned char code[] = {
		0x55, /* push %rbp */
		0x48, 0x89, 0xf5, /* mov %rsi, %rbp */
		0xff, 0xd7, /* call *%rdi */
		0x5d, /* pop %rbp */
		0xc3, /* ret */
	};
	void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return 1;
	memcpy(page, code, sizeof code);
	void *zeros = calloc(2, sizeof(void *));
	((void (*)(void (*)(void), void *))page)(leaf, zeros);
	free(zeros);
	return 0;
}
