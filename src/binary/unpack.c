/* ELF files that are compressed whole: kernel modules and .gnu_debugdata. */
#include <archive.h>
#include <libdeflate.h>

#include "binary/internal.h"

#define CHUNK_SIZE ((size_t)256 << 10)

static const struct format {
	const char *name, *magic;
	int (*support)(struct archive *reader);
} formats[] = {
	{ "xz", "\3757zXZ", archive_read_support_filter_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd },
	{ "gzip", "\x1f\x8b", archive_read_support_filter_gzip },
};

static const struct format *format_of(struct bytes file)
{
	for (size_t i = 0; i < COUNT(formats); i++) {
		size_t size = strlen(formats[i].magic);
		if (file.at && file.size >= size && memcmp(file.at, formats[i].magic, size) == 0)
			return &formats[i];
	}
	return NULL;
}

bool is_packed(struct bytes file)
{
	return format_of(file);
}

uint64_t unpacked_size_limit(uint64_t size)
{
	return (UINT64_C(64) << 20) + 64 * size;
}

/* libarchive does not look at gzip's checksum, which its size follows at the very end. */
static bool gzip_is_intact(struct bytes file, const struct text *content)
{
	struct cursor trailer = cursor_from(file, file.size - 8, HOST_IS_BIG_ENDIAN);
	return cursor_u32(&trailer) == libdeflate_crc32(0, content->at, content->count);
}

struct error *unpack(const char *name, struct bytes file, struct text *out)
{
	const struct format *format = format_of(file);
	struct archive *reader = archive_read_new();
	struct archive_entry *entry;
	format->support(reader);
	archive_read_support_format_raw(reader);
	bool opened = archive_read_open_memory(reader, file.at, file.size) == ARCHIVE_OK &&
		      archive_filter_count(reader) == 2 && /* the format's, and the source */
		      archive_read_next_header(reader, &entry) == ARCHIVE_OK;
	ssize_t size = opened ? 1 : -1;
	while (size > 0 && out->count <= unpacked_size_limit(file.size)) {
		vec_reserve(out, CHUNK_SIZE);
		size = archive_read_data(reader, out->at + out->count, CHUNK_SIZE);
		out->count += (size_t)MAX(size, 0);
	}
	bool is_gzip = opened && archive_filter_code(reader, 0) == ARCHIVE_FILTER_GZIP;
	archive_read_free(reader);
	if (size > 0)
		return error_new(ERR_LIMIT, "%s is too large when decompressed", name);
	if (size < 0 || (is_gzip && !gzip_is_intact(file, out)))
		return error_new(ERR_INVALID, "%s holds damaged %s data", name, format->name);
	return NULL;
}
