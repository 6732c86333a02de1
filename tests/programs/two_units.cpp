/* Compiled twice, with UNIT as 1 and as 2. Both units have the same types. */
enum Kind { PLAIN, RUSH };
struct Item {
	int weight;
};
struct Order {
	int id;
	Item item;
	Kind kind;
};

int first(Order *order);
int second(Order *order, int extra);
extern volatile int total;

static inline __attribute__((always_inline)) void add(int amount)
{
	total = total + amount;
}

#if UNIT == 1
volatile int total = 40;

__attribute__((noinline)) int first(Order *order)
{
	add(order->id);
	return order->id;
}

int main(int argc, char **)
{
	Order order = { argc, { argc + 4 }, RUSH };
	first(&order);
	return second(&order, argc + 6) != 8;
}
#else
__attribute__((noinline)) int second(Order *order, int extra)
{
	int sum = first(order) + extra;
	add(sum); /* MARK */
	return sum;
}
#endif
