// Spends its time in compiled methods that are not inlined, under interpreted ones.
public class Compiled {
	static long sink;

	static long inner(long n) {
		for (int i = 0; i < 200; i++)
			n = n * 31 + i;
		return n;
	}

	static long outer(long n) {
		return inner(n) + 1;
	}

	static void work() {
		for (int i = 0; i < 1000000; i++)
			sink += outer(sink);
	}

	public static void main(String[] arguments) {
		work();
	}
}
