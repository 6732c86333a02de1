/* The memory behind the library types of C++, Rust and Go, in the programs that containers.seeds
 * leaves in HOME. The input lies at START, and its first words are the registers too. */
#include <unistd.h>

#include "base/log.h"
#include "plan/reads.h"
#include "probe/lookup.h"
#include "value/codec.h"

#define START 0x1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct {
	const char *program, *function;
} probes[] = {
	{ "libstdc++", "wrappers" }, { "libstdc++", "sequences" }, { "libstdc++", "tables" },
	{ "libc++", "wrappers" },    { "libc++", "sequences" },	   { "libc++", "tables" },
	{ "rust", "wrappers" },	     { "rust", "texts" },	   { "rust", "queue" },
	{ "rust", "hashed" },	     { "rust", "sorted" },	   { "rust", "dynamic" },
	{ "go", "main.basics" },     { "go", "main.named" },	   { "go", "main.bulky" },
	{ "go", "main.anything" },
};

static struct arena kept;
static struct probe_binary *programs[COUNT(probes)];
static struct shapes shapes;

static void add_parameters(struct probe_binary *probed, const char *function)
{
	struct spec spec;
	AUTO(sites) sites = { 0 };
	AUTO(named_lvalues) locals = { 0 };
	const struct site_options options = { DEFAULT_MAX_SITES, .reads_values = true };
	if (!error_warn(spec_parse(&kept, function, &spec)) ||
	    !error_warn(sites_find(probed, &kept, &spec, &options, &sites)))
		abort();
	AUTO(lookup) lookup = { probed, &kept, sites.at };
	const struct value_context context = lookup_context(&lookup);
	if (!error_warn(lookup_locals(&lookup, &locals)))
		abort();
	vec_each (local, &locals) {
		if (local->is_parameter)
			vec_push(&shapes, shape_of(&context, local->lvalue));
	}
}

static void plan_shapes(void)
{
	for (size_t i = 0; i < COUNT(probes); i++) {
		const char *path = arena_printf(&kept, "%s/%s", getenv("HOME"), probes[i].program);
		if (access(path, F_OK) == 0 &&
		    error_warn(probe_binary_open(&(struct probe_binary_options){ path },
						 &programs[i])))
			add_parameters(programs[i], probes[i].function);
	}
	if (!shapes.count)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!shapes.count)
		plan_shapes();
	struct cursor words = { data, size };
	const struct shape *shape = shapes.at[cursor_u64(&words) % shapes.count];
	AUTO(arena) arena = { 0 };
	struct needs needs = { 0 };
	needs_add_shape(&needs, &arena, shape);
	struct outcome *values = ARENA_ARRAY(&arena, struct outcome, needs.inputs.count);
	for (size_t i = 0; i < needs.inputs.count; i++)
		values[i].number = cursor_u64(&words);
	const struct snapshot snapshot = { &needs.inputs, values,
					   .chunks = &(struct chunk){ START, size, data },
					   .chunk_count = 1, .why_missing = BAD_POINTER };
	struct value value =
		shape_read(&(struct evaluation){ &snapshot, .scratch = &arena }, shape);

	AUTO(text) shown = { 0 };
	AUTO(text) encoded = { 0 };
	value_add_text(&shown, &value);
	value_add_json(&shown, &value);
	value_encode(&value, SIZE_MAX, &encoded);
	struct cursor c = { (const uint8_t *)encoded.at, encoded.count };
	value_decode(&c, &arena);
	if (c.failed || c.left || memchr(shown.at, '\033', shown.count))
		abort();
	return 0;
}
