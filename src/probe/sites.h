/* probe/sites.h: the addresses that a spec means. */
#pragma once

#include "debuginfo/statements.h"
#include "probe/functions.h"
#include "probe/spec.h"

#define DEFAULT_MAX_SITES 128
#define MOST_SITES 1000000

/* Data that a watchpoint covers. */
struct watched {
	/* The loader may put a library's variable in another file. If so, this entry of the global
	 * offset table points at it, and `address` counts from there. Else it is 0. */
	uint64_t slot;
	uint64_t address;
	uint8_t size;
	bool with_reads;
};

struct site {
	const char *name; /* of the function, the file or the marker, as it was asked for */
	uint64_t address; /* of the probe, which may be a little past that of the scope */
	const struct symbol *symbol; /* that it lies in; or NULL */
	bool has_scope; /* DWARF describes it */
	struct scope scope; /* `address` and `at_entry` hold in any case */
	bool is_return;
	const char *provider, *marker_arguments; /* of an SDT marker; or NULL */
	uint64_t semaphore; /* its address; or 0 */
	/* Another definition of the function, which names its parameters; or zero. */
	struct die model;
	const struct watched *watched; /* if it is data, not code; else NULL */
};

DEFINE_VEC(sites, struct site)

struct site_options {
	size_t most;
	bool no_inlines;
	bool watches_reads;
	bool only_to_list; /* no probe will be put there, so nothing is too dangerous */
	bool reads_values; /* though the spec may name none */
	bool once_a_call; /* hits are counted as calls, so an entry may move to where that holds */
	bool by_exits; /* %return is served by probe/calls.h, not by the kernel's return probe */
};

/* Appends at least one. Those of one name stand together. */
MUST_USE struct error *sites_find(struct probe_binary *probed, struct arena *arena,
				  const struct spec *spec, const struct site_options *options,
				  struct sites *out);

/* For sites of several names that are to make one event. */
void sites_drop_shared_addresses(struct sites *sites);

struct site site_of_function(const struct function *function);
struct site site_of_scope(struct probe_binary *probed, const char *name, const struct scope *scope);
/* In the scope of the out-of-line function that holds `address`. */
struct site site_at(struct probe_binary *probed, uint64_t address);
/* "name+16", for messages. */
const char *site_spelling(struct arena *arena, const struct site *site);

bool site_is_go(struct probe_binary *probed, const struct site *site);
/* A compiler that sees all the calls of a function may stop computing its result, and drop or move
 * its arguments. These are NULL where the calling convention holds, and else complete "the value
 * is ...". What debug info says of a parameter is right in any case. */
const char *site_result_doubt(struct probe_binary *probed, const struct site *site);
const char *site_arguments_doubt(struct probe_binary *probed, const struct site *site);

static inline bool site_is_inlined(const struct site *site)
{
	return site->has_scope && site->scope.function.is_inlined;
}

/* One for each kind of point. They leave out the checks of sites_find. */
MUST_USE struct error *line_sites_find(struct probe_binary *probed, struct arena *arena,
				       const struct spec *spec, struct sites *out);
/* ERR_NO_SITE means that the file has no such variable. */
MUST_USE struct error *data_site_find(struct probe_binary *probed, struct arena *arena,
				      const struct spec *spec, bool with_reads, struct sites *out);
MUST_USE struct error *marker_sites_find(struct probe_binary *probed, struct arena *arena,
					 const struct spec *spec, struct sites *out);
