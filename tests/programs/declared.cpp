// Built twice: with DEFINES as the unit or library that describes the classes, and without it as a
// unit in which clang and gcc only declare them.
template <class T> struct Holder {
	explicit Holder(T given);
	virtual ~Holder();
	T held;
};

extern template struct Holder<short>;
extern template struct Holder<double>;

struct Account {
	Account();
	virtual ~Account();
	int balance = 250;
};

Account *open_savings();

#ifdef DEFINES
template <class T> Holder<T>::Holder(T given) : held(given)
{
}
template <class T> Holder<T>::~Holder() = default;
template struct Holder<short>;
template struct Holder<double>;

Account::Account() = default;
Account::~Account() = default;

namespace
{
struct Savings : Account {
};
} // namespace

Account *open_savings()
{
	return new Savings;
}
#else
extern "C" __attribute__((noinline)) void audit(Account *account, Holder<short> *small,
						Holder<double> *real)
{
	asm volatile("" : : "r"(account), "r"(small), "r"(real) : "memory");
}

int main()
{
	Holder<short> small(-3);
	Holder<double> real(2.5);
	audit(open_savings(), &small, &real);
}
#endif
