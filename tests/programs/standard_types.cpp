// The standard library's types with known values, for tests/value/cxx.bats.
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#define PROBED extern "C" __attribute__((noinline))
#define KEEP(value) asm volatile("" : : "r"(&(value)) : "memory")

struct Point {
	int x, y;
};

struct alignas(32) Aligned {
	int id;
};

struct Empty {
};

struct Route : std::vector<int> {
	int cost = 9;
};

// Not the library's, whatever their names.
template <class T> struct pair {
	T first, second;
};

template <class T> struct list {
	T head;
};

enum class Colour { Red, Green };

struct Wrappers {
	std::unique_ptr<Point> unique = std::make_unique<Point>(Point{ 1, 2 }), null;
	std::unique_ptr<int[]> several{ new int[3]{ 7, 8, 9 } };
	std::shared_ptr<Point> shared = std::make_shared<Point>(Point{ 3, 4 });
	std::optional<int> some = 0, none;
	std::optional<std::string> word = "yes";
	std::optional<Point> place = Point{ 5, 6 };
	std::optional<Colour> colour = Colour::Green;
	std::variant<int, std::string, Point> number = 5, text = "five", point = Point{ 7, 8 };
	std::pair<int, std::string> couple{ 1, "one" };
	std::tuple<int, Empty, std::string, double> tuple{ 1, {}, "two", 3.5 };
	std::atomic<long> counter{ -12 };
	std::atomic<bool> flag{ true };
	std::atomic<Point *> current{ unique.get() };
	pair<int> own_pair{ 1, 2 };
	list<int> own_list{ 3 };
};

struct Sequences {
	std::array<short, 3> array{ 1, 2, 3 };
	std::array<int, 0> no_array;
	std::vector<int> vector{ 4, 5, 6 };
	std::span<int> span{ vector.data() + 1, 2 };
	std::span<short, 2> fixed_span{ array.data(), 2 };
	std::vector<bool> bits{ true, false, true };
	std::deque<int> deque{ 2, 3 }, long_deque;
	std::queue<int> queue;
	std::list<std::string> list{ "a", "b" };
	std::list<Aligned> aligned{ { 1 }, { 2 } };
	std::list<std::list<int>> lists{ { 1 }, {}, { 2, 3 } };
	std::forward_list<int> forward{ 1, 2, 3 };
	Route route;
};

struct Tables {
	std::map<std::string, int> ages{ { "bob", 41 }, { "ann", 30 } }, nobody;
	std::map<int, std::vector<int>> rows{ { 2, { 3, 4 } }, { 1, {} } };
	std::multimap<std::string, int> twice{ { "a", 1 }, { "a", 2 } };
	std::set<int> set{ 3, 1, 2 }, large;
	std::multiset<int> bag{ 2, 1, 2 };
	std::unordered_map<std::string, Point> places{ { "home", { 1, 2 } }, { "work", { 3, 4 } } };
	std::unordered_multimap<int, int> hashed_twice{ { 1, 5 }, { 1, 5 } };
	std::unordered_set<long> hashed{ 10, 20, 30 };
	std::unordered_multiset<int> hashed_bag{ 4, 4 };
};

struct Shape {
	virtual ~Shape() = default;
	int id = 1;
};

struct Named {
	virtual ~Named() = default;
	const char *name = "tag";
};

namespace geometry
{
struct Circle : Shape {
	int radius = 5;
};
} // namespace geometry

struct Label : Named, Shape {
	int size = 12;
};

template <class T> struct Box : Shape {
	~Box() override
	{
		KEEP(content);
	}
	T content = 77;
};

struct Left : virtual Shape {
	int left = 2;
};

struct Right : virtual Shape {
	int right = 3;
};

struct Diamond : Left, Right {
	int size = 4;
};

struct Refusal : std::runtime_error {
	using std::runtime_error::runtime_error;
	int code = 403;
};

PROBED void wrappers(Wrappers &w)
{
	KEEP(w);
}
PROBED void sequences(Sequences &s, int i)
{
	KEEP(s);
	KEEP(i);
}
PROBED void tables(Tables &t)
{
	KEEP(t);
}
PROBED void draw(Shape *shape)
{
	KEEP(shape);
}
PROBED void turn(Right &right)
{
	KEEP(right);
}
PROBED void report(const std::exception &e)
{
	KEEP(e);
}
PROBED void damaged(std::list<long> &list, std::set<long> &set)
{
	KEEP(list);
	KEEP(set);
}

// In both libraries a list's node is two links and its value, and a tree's has four words first.
static void damage(std::list<long> &list, std::set<long> &set, bool as_ring)
{
	auto links = [](const long &value, int words) { return (void **)&value - words; };
	void **node = links(*std::next(list.begin()), 2), **leaf = links(*set.rbegin(), 4);
	void *saved[6];
	std::memcpy(saved, node, 2 * sizeof(void *));
	std::memcpy(saved + 2, leaf, 4 * sizeof(void *));
	node[0] = node[1] = as_ring ? (void *)links(list.front(), 2) : (void *)0x10000;
	for (int i = 0; i < 4; i++)
		leaf[i] = as_ring ? (void *)leaf : (void *)0x10000;
	damaged(list, set);
	std::memcpy(node, saved, 2 * sizeof(void *));
	std::memcpy(leaf, saved + 2, 4 * sizeof(void *));
}

int main()
{
	Wrappers w;
	wrappers(w);

	Sequences s;
	s.deque.push_front(1);
	for (int i = 0; i < 3000; i++)
		s.long_deque.push_back(i);
	for (int i = 0; i < 100; i++)
		s.long_deque.pop_front();
	s.queue.push(8);
	s.route.push_back(1);
	sequences(s, 2500);

	Tables t;
	for (int i = 0; i < 200; i++)
		t.large.insert(i * 37 % 200);
	tables(t);

	Shape plain;
	geometry::Circle circle;
	Label label;
	Box<long> box;
	Diamond diamond;
	for (Shape *shape :
	     std::initializer_list<Shape *>{ &plain, &circle, &label, &box, &diamond, nullptr })
		draw(shape);
	turn(diamond);
	report(std::out_of_range("far"));
	report(Refusal("no"));

	std::list<long> list{ 1, 2, 3, 4 };
	std::set<long> set{ 1, 2, 3 };
	damage(list, set, true);
	damage(list, set, false);
}
