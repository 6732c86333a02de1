// A return that only an exception leads to, and a coroutine.
#include <coroutine>

volatile int sink;

[[gnu::noinline]] void fail()
{
	throw 1;
}

extern "C" [[gnu::noinline]] int catches(int n)
{
	try {
		fail();
		__builtin_trap();
	} catch (int) {
		return n;
	}
}

struct Counter {
	struct promise_type {
		Counter get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<promise_type> handle;
};

[[gnu::noinline]] Counter count_from(int first)
{
	for (int i = first; i < first + 3; i++) {
		sink = i;
		co_await std::suspend_always{};
	}
}

// clang inlines its resumptions too.
static Counter count_inline(int first)
{
	for (int i = first; i < first + 3; i++) {
		sink = i;
		co_await std::suspend_always{};
	}
}

int main(int argc, char **)
{
	Counter counter = count_from(argc);
	while (!counter.handle.done())
		counter.handle.resume();
	counter.handle.destroy();
	Counter other = count_inline(argc);
	other.handle.resume();
	other.handle.destroy();
	return catches(0);
}
