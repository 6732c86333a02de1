#include "unit.h"

#include "binary/short_name.h"

TEST(a_short_name_keeps_what_tells_functions_apart)
{
	static const struct {
		const char *whole, *brief; /* NULL: the same */
	} rows[] = {
		{ "parse(char const*, int) const &", "parse" },
		{ "void std::sort<int*, less<int> >(int*, int*)", "std::sort" },
		{ "std::map<int, a<((1)>(2))> >::find(int (*)(int)) [clone .isra.0]",
		  "std::map::find" },
		{ "(anonymous namespace)::run[abi:cxx11](int)", "(anonymous namespace)::run" },
		{ "unsigned long* (anonymous namespace)::f<3>()", "(anonymous namespace)::f" },
		{ "decltype (a + b) add<int>(int, int)", "add" },
		{ "bool operator< <int>(box<int>, box<int>)", "operator<" },
		{ "std::ostream& std::operator<< <char>(std::ostream&)", "std::operator<<" },
		{ "ptr<a>::operator->() const", "ptr::operator->" },
		{ "bool cmp::operator()<int>(int) const", "cmp::operator()" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "box<int>::operator bool() const", "box::operator bool" },
		{ "call<&a::operator<>(int)", "call" },
		{ "main(int)::{lambda(int)#2}::operator()(int) const",
		  "main::{lambda#2}::operator()" },
		{ "non-virtual thunk to a::~a()", "non-virtual thunk to a::~a" },
		{ "core::ptr::drop_in_place<a::B>::h0123456789abcdef", "core::ptr::drop_in_place" },
		{ "<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
		  "<alloc::vec::Vec as core::ops::Drop>::drop" },
		{ "a::map::<fn(u8) -> u8>::{closure#0}", "a::map::{closure#0}" },
		{ "core::slice::<impl [T]>::sort" },
		{ "main.(*List[go.shape.int]).Push", "main.(*List).Push" },
		{ "main.part" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "f(int)@plt", "f@plt" },
		{ "inflate.constprop.0.isra.0", "inflate" },
		{ "int java.lang.String.indexOf(int)", "java.lang.String.indexOf" },
		{ "Ljava/lang/Object;::<init>" },
		{ "JS:*render /app/@Org/a(1).js:3:9" },
		{ "py::f.<locals>.<lambda>:/a.py" },
		{ "0x3a40[lib<z>.so.1]" },
		{ "a<b(c" },
		{ "[abi:x]" },
		{ "" },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(text) found = { 0 };
		short_name_add(rows[i].whole, &found);
		assert_string_equal(text_string(&found), rows[i].brief ?: rows[i].whole);
	}
}

RUN_TESTS(cmocka_unit_test(a_short_name_keeps_what_tells_functions_apart))
