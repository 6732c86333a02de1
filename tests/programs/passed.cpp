// Classes that are passed and returned in registers, and others that go by their addresses.
#include <optional>
#include <utility>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

volatile int sink;

struct Plain {
	int id;
	Plain(int number) : id(number)
	{
	}
	Plain(const Plain &) = default;
	template <class T> Plain(const T &other, int) : id(other.id)
	{
	}
};

struct Owner {
	int id;
	~Owner()
	{
		sink = id;
	}
};

struct Copied {
	int id;
	Copied(int number) : id(number)
	{
	}
	Copied(const Copied &other) : id(other.id)
	{
		sink = id;
	}
};

struct Holder {
	Copied parts[1];
};

struct Large {
	long a, b, c;
};

KEEP std::optional<int> give_optional()
{
	return sink + 1;
}
KEEP std::pair<long, bool> give_pair()
{
	return { sink + 2, true };
}
KEEP Plain give_plain()
{
	return sink + 3;
}
KEEP Owner give_owner()
{
	return { sink + 4 };
}
KEEP Holder give_holder()
{
	return { { sink + 5 } };
}
// No other file can call it, so clang need not hand back the result's address.
static KEEP Large give_large()
{
	return { sink + 6, sink + 7, sink + 8 };
}

KEEP void take(Plain plain, long b, long c, long d, long e, long f, Owner owner, long last)
{
	sink = int(plain.id + b + c + d + e + f + owner.id + last);
}

KEEP int check(int number)
{
	if (number < 0)
		throw number;
	return sink = number;
}

// clang 14 says where the parameter is only after the prologue.
KEEP int guard(int number)
{
	try {
		return check(number);
	} catch (int) {
		return 0;
	}
}

int main()
{
	int sum = *give_optional();
	sum += int(give_pair().first);
	sum += give_plain().id;
	Owner owner = give_owner();
	sum += give_holder().parts[0].id;
	Large large = give_large();
	take(9, 0, 0, 0, 0, 0, owner, 10);
	return sum + large.a + large.b + large.c + guard(11) != 43;
}
