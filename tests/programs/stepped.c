/* Calls a short function so often that, if it is probed, most of the time goes to the probe. */
static volatile long sink;

__attribute__((noipa)) static long leaf(long n)
{
	return sink + n;
}

__attribute__((noipa)) static void caller(long n)
{
	sink = leaf(n) & 1;
}

int main(void)
{
	for (long i = 0; i < 30000; i++)
		caller(i);
	return 0;
}
