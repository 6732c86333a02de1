// Compiled twice, as two units whose types differ: with -DFIRST and without.
typedef void handler(int);
struct shared {
	long a, b;
};

#ifdef FIRST
struct Item {
	char bytes[1];
} top_item;
struct twice {
	char bytes[2];
} first_twice;
struct hidden *declared;
shared first_shared;
enum Low { LIMIT = 1 } first_limit;

namespace shop
{
struct Item {
	char bytes[3];
} shop_item;
enum Size { SMALL = 4 } size;
enum class Colour { Red = 5 } colour;

int in_shop() asm("in_shop");
__attribute__((noinline)) int in_shop()
{
	struct twice {
		char bytes[6];
	} volatile local = {};
	return local.bytes[0];
}
} // namespace shop

int main()
{
	return shop::in_shop();
}
#else
struct twice {
	char bytes[7];
} second_twice;
struct hidden {
	char bytes[8];
} defined;
shared second_shared;
handler *on_signal;
enum High { LIMIT = 2 } second_limit;

namespace depot
{
template <typename T, int N, typename... More> struct Box {
	T held[N];
};
Box<char, 9, short> box;
typedef Box<char, 9, short> Crate;
Crate crate;
struct Item {
	char bytes[10];
} depot_item;
struct Shelf {
	enum Side { LEFT = -3 } side;
} shelf;
} // namespace depot
#endif
