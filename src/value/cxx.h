/* value/cxx.h: what the files for C++ share. The types of libstdc++ and libc++ are known by their
 * names and members, which change from release to release. */
#pragma once

#include "value/content.h"

/* Whether its tag is `stem`, with or without template arguments. */
bool cxx_type_is(const struct type *type, const char *stem);
/* As lvalue_find, for the first that exists of several paths with spaces between. One of libc++'s
 * compressed pairs stands for its first half. */
bool cxx_find(const struct value_context *context, struct lvalue whole, const char *paths,
	      struct lvalue *out);
/* The same, for a pointer or an integer. */
bool cxx_find_number(const struct value_context *context, struct lvalue whole, const char *paths,
		     const struct term **out);
/* The same, for what a pointer points to. It has a size. */
bool cxx_find_target(const struct value_context *context, struct lvalue whole, const char *paths,
		     struct lvalue *out);

/* Each gives false for a type or a layout that it does not know. */
bool cxx_sequence(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool cxx_linked(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool cxx_dynamic_type(const struct value_context *context, struct lvalue lvalue,
		      struct content *out);
