/* Numbers of more than 64 bits, and arrays whose length their type does not give. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

struct numbers {
	__int128 big;
	unsigned __int128 huge;
	long double real;
	_Float128 quad;
	double complex z;
};

struct packet {
	int count;
	short items[];
};

__attribute__((noipa)) __int128 show(const struct numbers *n)
{
	return n->big;
}

__attribute__((noipa)) int sent(const struct packet *packet)
{
	int squares[packet->count];
	for (int i = 0; i < packet->count; i++)
		squares[i] = i * i;
	const int(*rows)[packet->count - 2] = (void *)squares;
	return rows[1][0]; /* filled */
}

int main(void)
{
	show(&(struct numbers){ (__int128)1 << 100, ~(unsigned __int128)0, 0.1L, 2.5,
				1.5 - 2 * I });
	show(&(struct numbers){ -((__int128)1 << 64), 7, -1e400L, -INFINITY, 0 });
	show(&(struct numbers){ -5 });
	struct packet *packet = malloc(sizeof *packet + 3 * sizeof *packet->items);
	packet->count = 3;
	for (short i = 0; i < 3; i++)
		packet->items[i] = 10 + i;
	sent(packet);
	free(packet);
}
