/* A typed hit, as a recording keeps it. Once it has been encoded again, it must stay the same. */
#include "text/trace_json.h"
#include "text/trace_text.h"
#include "value/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(arena) arena = { 0 };
	struct hit hit, again;
	if (!hit_decode((struct bytes){ data, size }, &arena, &hit))
		return 0;
	const struct trace_item item = { ITEM_PROBE, &hit, .comm = "fuzz" };
	AUTO(text) shown = { 0 };
	trace_add_text(&(struct trace_style){ 0 }, &item, &shown);
	trace_add_json(&item, NULL, NULL, &shown);
	if (memchr(shown.at, '\033', shown.count))
		abort();

	AUTO(text) first = { 0 };
	AUTO(text) second = { 0 };
	hit_encode(&hit, SIZE_MAX, &first);
	if (!hit_decode((struct bytes){ (const uint8_t *)first.at, first.count }, &arena, &again))
		abort();
	hit_encode(&again, SIZE_MAX, &second);
	if (first.count != second.count || memcmp(first.at, second.at, first.count) != 0)
		abort();
	return 0;
}
