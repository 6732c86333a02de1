/* usage: cheap-hits FILE
 * Prints how many of a file's functions get a cheap hit with all their register arguments wanted,
 * and how long it takes to find the cheap places and the exits of some of them. */
#include <stdio.h>

#include "base/clock.h"
#include "probe/calls.h"
#include "probe/code.h"
#include "probe/slide.h"

#define TIMED_FUNCTIONS 5000

/* A stripped file's functions are known by their call frame information. */
static void find_entries(struct probe_binary *probed, struct numbers *out)
{
	struct section text = { 0 };
	binary_section_named(probed->bin, ".text", &text);
	for (uint64_t at = text.address; at < text.address + text.size; at++) {
		struct code_part part;
		if (!code_part_at(probed, at, &part))
			continue;
		if (!code_part_is_named_cold(&part) && !code_has_frame_at(probed, part.start))
			vec_push(out, part.start);
		at = part.end - 1;
	}
}

static bool slides(struct probe_binary *probed, uint64_t entry, struct slide *out)
{
	const struct convention *convention = &probed->arch->convention;
	uint64_t arguments = 0;
	for (size_t i = 0; i < convention->argument_count; i++)
		arguments |= UINT64_C(1) << convention->arguments[i];
	return slide_find(probed, &probed->arena, entry, arguments, true, out);
}

/* Of functions that are spread over the file, with nothing cached. */
static struct error *time_searches(const char *path, const struct numbers *entries)
{
	size_t count = MIN(entries->count, TIMED_FUNCTIONS);
	for (int for_exits = 0; for_exits < 2; for_exits++) {
		AUTO(probe_binaries) binaries = { 0 };
		AUTO(call_points) points = { 0 };
		struct probe_binary *probed;
		TRY(probe_binaries_get(&binaries, path, NULL, &probed));
		probe_binary_symbols(probed);
		uint64_t start = clock_now_ns();
		for (size_t i = 0; i < count; i++) {
			struct site site = { "a function",
					     entries->at[i * entries->count / count] };
			struct slide slide;
			if (for_exits)
				error_tolerate(
					call_exits_find(&binaries, &(struct strings){ &path, 1 },
							probed, &probed->arena, &site, &points));
			else
				slides(probed, site.address, &slide);
		}
		printf("  the %s of %zu functions take %.0f ms to find\n",
		       for_exits ? "exits" : "cheap places", count,
		       (double)(clock_now_ns() - start) / 1e6);
	}
	return NULL;
}

static struct error *measure(const char *path)
{
	AUTO(probe_binaries) binaries = { 0 };
	AUTO(numbers) entries = { 0 };
	struct probe_binary *probed;
	TRY(probe_binaries_get(&binaries, path, NULL, &probed));
	find_entries(probed, &entries);
	if (!entries.count)
		return error_new(ERR_NOT_FOUND, "%s has no functions", path);
	double cheap = 0, unmoved = 0, total = (double)entries.count;
	vec_each (entry, &entries) {
		struct slide slide;
		bool is_cheap = slides(probed, *entry, &slide);
		cheap += is_cheap;
		unmoved += is_cheap && slide.address == *entry;
	}
	printf("%s: %.1f%% of %zu functions get a cheap hit, and %.1f%% would without sliding\n",
	       path, 100 * cheap / total, entries.count, 100 * unmoved / total);
	return time_searches(path, &entries);
}

int main(int argc, char **argv)
{
	return argc != 2 || !error_warn(measure(argv[1]));
}
