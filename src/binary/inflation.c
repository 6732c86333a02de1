/* Compressed sections. libelf would inflate them one after another with zlib; here each large one
 * gets a thread and a faster library, and libelf is then handed the result. */
#include <libdeflate.h>
#include <zstd.h>

#include "base/threads.h"
#include "base/words.h"
#include "binary/internal.h"

#define COMPRESSION_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define WORTH_A_THREAD ((size_t)256 << 10)

struct inflation {
	uint32_t method;
	struct bytes packed;
	uint8_t *content;
	uint64_t size;
	const char *problem;
	pthread_t thread;
	bool threaded, finished;
};

static bool is_compressed(const struct elf_section *section)
{
	return section->stored.size && (section->header.sh_flags & SHF_COMPRESSED ||
					starts_with(section->name, ".zdebug_"));
}

static void read_header(const struct binary *bin, const struct elf_section *section,
			struct inflation *job)
{
	struct cursor c = binary_cursor(bin, section->stored);
	if (section->header.sh_flags & SHF_COMPRESSED) {
		size_t word = binary_word_size(bin);
		job->method = cursor_u32(&c);
		cursor_take(&c, word - 4, 1);
		job->size = cursor_unsigned(&c, word);
		cursor_take(&c, 1, word);
	} else { /* "ZLIB", then a big-endian size */
		c.swap = !HOST_IS_BIG_ENDIAN;
		job->method = ELFCOMPRESS_ZLIB;
		cursor_take(&c, 4, 1);
		job->size = cursor_u64(&c);
	}
	job->packed = cursor_bytes(&c, c.left);
	if (c.failed)
		job->problem = "is damaged";
	else if (job->method != ELFCOMPRESS_ZLIB && job->method != COMPRESSION_ZSTD)
		job->problem = "is compressed by an unknown method";
}

static bool inflate_zlib(const struct inflation *job)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	bool done = state &&
		    libdeflate_zlib_decompress(state, job->packed.at, job->packed.size,
					       job->content, job->size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(state);
	return done;
}

static bool inflate_zstd(const struct inflation *job)
{
	return ZSTD_decompress(job->content, job->size, job->packed.at, job->packed.size) ==
	       job->size;
}

static void *run(void *argument)
{
	struct inflation *job = argument;
	job->content[job->size] = '\0';
	if (!(job->method == COMPRESSION_ZSTD ? inflate_zstd(job) : inflate_zlib(job)))
		job->problem = "is damaged";
	return NULL;
}

void inflation_start(struct binary *bin, struct elf_section *section)
{
	if (section->inflation || !is_compressed(section))
		return;
	struct inflation *job = section->inflation = NEW(struct inflation);
	read_header(bin, section, job);
	if (job->problem)
		return;
	if (job->size <= unpacked_size_limit(bin->image.size) - bin->inflated_size)
		job->content = malloc(job->size + 1); /* its thread is the first to touch it */
	if (!job->content) {
		job->problem = "is too large when decompressed";
		return;
	}
	bin->inflated_size += job->size;
	job->threaded = job->size >= WORTH_A_THREAD && thread_start(&job->thread, run, job);
}

static void give_to_libelf(struct binary *bin, struct elf_section *section)
{
	struct inflation *job = section->inflation;
	GElf_Shdr header = section->header;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	section_rewrite(bin, section, &header);
	Elf_Data *views[] = { elf_rawdata(section->handle, NULL),
			      elf_getdata(section->handle, NULL) };
	for (size_t i = 0; i < COUNT(views); i++) {
		if (!views[i]) {
			job->problem = "is damaged";
			return;
		}
		views[i]->d_buf = job->content;
		views[i]->d_size = job->size;
	}
	header.sh_size = job->size;
	section_rewrite(bin, section, &header);
}

struct error *inflation_finish(struct binary *bin, struct elf_section *section, struct bytes *out)
{
	inflation_start(bin, section);
	struct inflation *job = section->inflation;
	if (!job) {
		*out = section->stored;
		return NULL;
	}
	if (!job->finished) {
		job->finished = true;
		if (job->threaded)
			pthread_join(job->thread, NULL);
		else if (!job->problem)
			run(job);
		if (!job->problem)
			give_to_libelf(bin, section);
	}
	if (job->problem)
		return error_new(ERR_INVALID, "section %s of %s %s", section->name, bin->path,
				 job->problem);
	*out = (struct bytes){ job->content, job->size };
	return NULL;
}

void inflation_free(struct inflation *job)
{
	if (!job)
		return;
	if (job->threaded && !job->finished)
		pthread_join(job->thread, NULL);
	free(job->content);
	free(job);
}
