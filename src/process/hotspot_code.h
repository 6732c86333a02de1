/* process/hotspot_code.h: the pieces of code in a running HotSpot JVM, which it calls blobs. */
#pragma once

#include "binary/binary.h"

struct code_blob {
	uint64_t start, end; /* with its header */
	uint64_t code_start;
	int64_t frame_size; /* in words, with the return address; 0 or less if it has no fixed one
			     */
	int64_t frame_complete; /* the offset in the code from which that holds; or -1 */
	char name[32];
	uint8_t *copy; /* from `start` to `end` */
	uint64_t read_ns;
};

struct hotspot_code;

/* NULL if the JVM cannot be read, or is not a 64-bit one of version 9 or later. */
struct hotspot_code *hotspot_code_open(uint32_t pid, struct binary *jvm, uint64_t bias);
void hotspot_code_free(struct hotspot_code *code); /* accepts NULL */
/* As it was within the last second, or when the process was last seen; NULL if there is none.
 * Valid until the next call. */
const struct code_blob *hotspot_code_at(struct hotspot_code *code, uint64_t address);
