// A profile that is known to the sample, as each page that is written to is one page fault.
// fill() has 300 on a line of its own and 100 in the inlined mark(); through a pointer, it calls
// far(), which has 100.
#include <sys/mman.h>
#include <unistd.h>

extern "C" {
long page_size;
}

namespace store
{

static inline __attribute__((always_inline)) void mark(volatile char *page)
{
	*page = 2; // mark's fault
}

__attribute__((noinline)) void far(volatile char *page)
{
	*page = 3; // far's fault
}

void (*volatile hook)(volatile char *) = far;

template <typename Count> __attribute__((noinline)) void fill(volatile char *page, Count count)
{
	for (Count i = 0; i < 3 * count; i++, page += page_size)
		*page = 1; // fill's fault
	for (Count i = 0; i < count; i++, page += 2 * page_size) {
		mark(page); // the inlined call
		hook(page + page_size); // the indirect call
	}
}

} // namespace store

int main(int argc, char **)
{
	page_size = sysconf(_SC_PAGESIZE);
	long size = 500 * page_size;
	void *pages = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(pages, size, MADV_NOHUGEPAGE);
	store::fill((char *)pages, 100 * argc); // main's call
}
