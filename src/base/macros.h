/* base/macros.h: the few idioms that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))
#define FALLTHROUGH __attribute__((fallthrough))

#define CACHE_LINE 64 /* bytes, or more */

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A variable that `type_drop` releases when its scope ends. Always initialise it. */
#define AUTO(type) __attribute__((cleanup(type##_drop))) struct type

/* Lets `AUTO(type) *` hold a handle that `type_free` releases. */
#define DEFINE_DROP(type)                                    \
	static inline void type##_drop(struct type **handle) \
	{                                                    \
		type##_free(*handle);                        \
	}

/* Moves a pointer out of an AUTO variable. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

/* Binary search: the first `index` below `count` for which `before` is false, or `count`. */
#define PARTITION_POINT(index, count, before)                     \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t index = low_ + (high_ - low_) / 2; \
			if (before)                               \
				low_ = index + 1;                 \
			else                                      \
				high_ = index;                    \
		}                                                 \
		low_;                                             \
	})

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Bytes that something else owns. They may be unaligned. */
struct bytes {
	const uint8_t *at;
	size_t size;
};
