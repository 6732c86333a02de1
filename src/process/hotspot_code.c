#include "process/hotspot_code.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/words.h"
#include "binary/symbols.h"
#include "kernel/system_files.h"

#define MOST_TABLE_ENTRIES 8192
#define MOST_HEAPS 8
#define MOST_HOPS 4096
#define LARGEST_BLOB ((int64_t)4 << 20)
#define MOST_COPIED ((size_t)32 << 20)
#define FREE_SEGMENT 0xff

enum field {
	HEAPS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_SEGMENT_MAP,
	HEAP_SEGMENT_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOB_NAME,
	BLOB_SIZE,
	BLOB_FRAME_SIZE,
	BLOB_FRAME_COMPLETE,
	/* A version has one of these two. */
	BLOB_CODE_BEGIN,
	BLOB_CODE_OFFSET,
	FIELD_COUNT,
};

static const struct {
	const char *types, *name;
} field_names[FIELD_COUNT] = {
	[HEAPS] = { "CodeCache", "_heaps" },
	[ARRAY_LENGTH] = { "GrowableArrayBase GenericGrowableArray", "_len" },
	[ARRAY_DATA] = { "GrowableArray<int>", "_data" },
	[HEAP_MEMORY] = { "CodeHeap", "_memory" },
	[HEAP_SEGMENT_MAP] = { "CodeHeap", "_segmap" },
	[HEAP_SEGMENT_SHIFT] = { "CodeHeap", "_log2_segment_size" },
	[SPACE_LOW] = { "VirtualSpace", "_low" },
	[SPACE_HIGH] = { "VirtualSpace", "_high" },
	[BLOB_NAME] = { "CodeBlob", "_name" },
	[BLOB_SIZE] = { "CodeBlob", "_size" },
	[BLOB_FRAME_SIZE] = { "CodeBlob", "_frame_size" },
	[BLOB_FRAME_COMPLETE] = { "CodeBlob", "_frame_complete_offset" },
	[BLOB_CODE_BEGIN] = { "CodeBlob", "_code_begin" },
	[BLOB_CODE_OFFSET] = { "CodeBlob", "_code_offset" },
};

DEFINE_VEC(code_blobs, struct code_blob)

struct hotspot_code {
	uint32_t pid;
	struct {
		bool is_known, is_short;
		uint64_t place; /* its offset; or its address, if it is static */
	} fields[FIELD_COUNT];
	uint64_t block_header_size;
	struct code_blobs blobs; /* by address */
	size_t copied;
};

/* The tables are arrays of structs, whose own layout is in exported variables. */
struct table_reader {
	uint32_t pid;
	struct binary *jvm;
	uint64_t bias;
};

/* These give 0 for what cannot be read. */
static uint64_t read_word(uint32_t pid, uint64_t address)
{
	uint64_t word;
	return process_read(pid, address, sizeof word, &word) ? word : 0;
}

static uint64_t exported(const struct table_reader *reader, const char *name)
{
	vec_each (symbol, binary_symbols(reader->jvm)) {
		const char *rest = symbol->name;
		if (symbol->kind == SYMBOL_DATA && skip_prefix(&rest, "gHotSpotVM") &&
		    skip_prefix(&rest, name) && (!*rest || *rest == '@'))
			return read_word(reader->pid, symbol->address + reader->bias);
	}
	return 0;
}

static const char *string_at(const struct table_reader *reader, uint64_t pointer_address)
{
	uint64_t address = read_word(reader->pid, pointer_address);
	if (!address)
		return "";
	struct cursor c = cursor_over(binary_bytes_at(reader->jvm, address - reader->bias), false);
	return cursor_string(&c);
}

static void find_fields(const struct table_reader *reader, struct hotspot_code *code)
{
	uint64_t entry = exported(reader, "Structs"),
		 stride = exported(reader, "StructEntryArrayStride"),
		 type_at = exported(reader, "StructEntryTypeNameOffset"),
		 name_at = exported(reader, "StructEntryFieldNameOffset"),
		 field_type_at = exported(reader, "StructEntryTypeStringOffset"),
		 offset_at = exported(reader, "StructEntryOffsetOffset"),
		 address_at = exported(reader, "StructEntryAddressOffset");
	for (size_t count = 0; stride && count < MOST_TABLE_ENTRIES; count++, entry += stride) {
		const char *type = string_at(reader, entry + type_at);
		if (!*type)
			break;
		for (size_t i = 0; i < FIELD_COUNT; i++) {
			if (!is_among_words(type, field_names[i].types) ||
			    strcmp(string_at(reader, entry + name_at), field_names[i].name) != 0)
				continue;
			code->fields[i].is_known = true;
			code->fields[i].is_short =
				is_among_words(string_at(reader, entry + field_type_at),
					       "int16_t uint16_t u2 short");
			code->fields[i].place = read_word(
				reader->pid, entry + (i == HEAPS ? address_at : offset_at));
		}
	}
}

static uint64_t size_of_type(const struct table_reader *reader, const char *wanted)
{
	uint64_t entry = exported(reader, "Types"),
		 stride = exported(reader, "TypeEntryArrayStride"),
		 name_at = exported(reader, "TypeEntryTypeNameOffset");
	for (size_t count = 0; stride && count < MOST_TABLE_ENTRIES; count++, entry += stride) {
		const char *name = string_at(reader, entry + name_at);
		if (!*name)
			break;
		if (strcmp(name, wanted) == 0)
			return read_word(reader->pid,
					 entry + exported(reader, "TypeEntrySizeOffset"));
	}
	return 0;
}

struct hotspot_code *hotspot_code_open(uint32_t pid, struct binary *jvm, uint64_t bias)
{
	const struct table_reader reader = { pid, jvm, bias };
	AUTO_FREE struct hotspot_code *code = NEW(struct hotspot_code);
	code->pid = pid;
	find_fields(&reader, code);
	code->block_header_size = size_of_type(&reader, "HeapBlock");
	bool is_known = code->block_header_size && (code->fields[BLOB_CODE_BEGIN].is_known ||
						    code->fields[BLOB_CODE_OFFSET].is_known);
	for (size_t i = 0; i < BLOB_CODE_BEGIN; i++)
		is_known &= code->fields[i].is_known;
	return is_known ? TAKE(code) : NULL;
}

static void forget_blobs(struct hotspot_code *code, size_t first, size_t after)
{
	struct code_blob *at = code->blobs.at;
	for (size_t i = first; i < after; i++) {
		code->copied -= at[i].end - at[i].start;
		free(at[i].copy);
	}
	if (first < after)
		memmove(at + first, at + after, (code->blobs.count - after) * sizeof *at);
	code->blobs.count -= after - first;
}

void hotspot_code_free(struct hotspot_code *code)
{
	if (!code)
		return;
	forget_blobs(code, 0, code->blobs.count);
	code_blobs_drop(&code->blobs);
	free(code);
}

static uint64_t pointer_in(const struct hotspot_code *code, uint64_t object, enum field field)
{
	return read_word(code->pid, object + code->fields[field].place);
}

static int64_t integer_in(const struct hotspot_code *code, uint64_t object, enum field field)
{
	uint64_t word = pointer_in(code, object, field);
	unsigned bits = code->fields[field].is_short ? 16 : 32;
	return sign_extend(HOST_IS_BIG_ENDIAN ? word >> (64 - bits) : word, bits);
}

/* A heap is cut into segments. A map has a byte for each: how many to go back, on the way to the
 * first of its block. */
static uint64_t blob_in_heap(const struct hotspot_code *code, uint64_t heap, uint64_t address)
{
	uint64_t memory = heap + code->fields[HEAP_MEMORY].place;
	uint64_t low = pointer_in(code, memory, SPACE_LOW);
	if (address < low || address >= pointer_in(code, memory, SPACE_HIGH))
		return 0;
	uint64_t map = pointer_in(code, heap + code->fields[HEAP_SEGMENT_MAP].place, SPACE_LOW);
	uint64_t shift = (uint64_t)integer_in(code, heap, HEAP_SEGMENT_SHIFT) % 64;
	uint64_t segment = (address - low) >> shift;
	for (size_t hops = 0; hops < MOST_HOPS; hops++) {
		uint8_t back;
		if (!process_read(code->pid, map + segment, 1, &back) || back == FREE_SEGMENT)
			break;
		if (!back)
			return low + (segment << shift) + code->block_header_size;
		segment -= back;
	}
	return 0;
}

static bool read_blob(const struct hotspot_code *code, uint64_t heaps, uint64_t address,
		      struct code_blob *out)
{
	int64_t count = integer_in(code, heaps, ARRAY_LENGTH);
	uint64_t list = pointer_in(code, heaps, ARRAY_DATA), start = 0;
	for (int64_t i = 0; !start && i < MIN(count, MOST_HEAPS); i++)
		start = blob_in_heap(code, read_word(code->pid, list + (uint64_t)i * sizeof list),
				     address);
	int64_t size = start ? integer_in(code, start, BLOB_SIZE) : 0;
	if (size <= 0 || size > LARGEST_BLOB || address - start >= (uint64_t)size)
		return false;
	*out = (struct code_blob){
		.start = start,
		.end = start + (uint64_t)size,
		.code_start = code->fields[BLOB_CODE_BEGIN].is_known
				      ? pointer_in(code, start, BLOB_CODE_BEGIN)
				      : start + (uint64_t)integer_in(code, start, BLOB_CODE_OFFSET),
		.frame_size = integer_in(code, start, BLOB_FRAME_SIZE),
		.frame_complete = integer_in(code, start, BLOB_FRAME_COMPLETE),
	};
	/* The copy comes last: if it succeeds, the process was there for all of the above. */
	AUTO_FREE uint8_t *copy = memory_resize(NULL, (size_t)size, 1);
	if (out->code_start - start >= (uint64_t)size ||
	    !process_read(code->pid, pointer_in(code, start, BLOB_NAME), sizeof out->name - 1,
			  out->name) ||
	    !process_read(code->pid, start, (size_t)size, copy))
		return false;
	out->copy = TAKE(copy);
	return true;
}

const struct code_blob *hotspot_code_at(struct hotspot_code *code, uint64_t address)
{
	struct code_blobs *blobs = &code->blobs;
	size_t first = PARTITION_POINT(i, blobs->count, blobs->at[i].end <= address);
	struct code_blob *known = first < blobs->count && blobs->at[first].start <= address
					  ? &blobs->at[first]
					  : NULL;
	/* Code is freed only well after it last ran. */
	uint64_t now = clock_now_ns();
	if (known && now - known->read_ns < NS_PER_S)
		return known;
	struct code_blob blob;
	uint64_t heaps = pointer_in(code, 0, HEAPS);
	if (!heaps || !read_blob(code, heaps, address, &blob)) {
		if (known)
			known->read_ns = now;
		return known;
	}
	blob.read_ns = now;
	if (code->copied > MOST_COPIED)
		forget_blobs(code, 0, blobs->count);
	first = PARTITION_POINT(i, blobs->count, blobs->at[i].end <= blob.start);
	forget_blobs(code, first, PARTITION_POINT(i, blobs->count, blobs->at[i].start < blob.end));
	vec_reserve(blobs, 1);
	memmove(blobs->at + first + 1, blobs->at + first, (blobs->count++ - first) * sizeof blob);
	blobs->at[first] = blob;
	code->copied += blob.end - blob.start;
	return &blobs->at[first];
}
