#include "kernel/pmu.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/words.h"
#include "kernel/system_files.h"

#define DEVICES "/sys/bus/event_source/devices"

void pmu_list(struct arena *arena, struct strings *out)
{
	folder_names(DEVICES, arena, out);
}

void pmu_list_events(const char *pmu, struct arena *arena, struct strings *out)
{
	AUTO(strings) files = { 0 };
	folder_names(arena_printf(arena, DEVICES "/%s/events", pmu), arena, &files);
	vec_each (name, &files) {
		if (!strchr(*name, '.')) /* NAME.unit and the like describe NAME */
			vec_push(out, *name);
	}
}

void pmu_list_terms(const char *pmu, struct arena *arena, struct strings *out)
{
	folder_names(arena_printf(arena, DEVICES "/%s/format", pmu), arena, out);
}

bool pmu_select(const char *pmu, struct arena *arena, struct event_request *request)
{
	const char *text = system_text(arena, DEVICES "/%s/type", pmu);
	uint64_t type;
	if (!text || !string_to_unsigned(text, &type))
		return false;
	request->attr.type = (uint32_t)type;
	request->cpus = system_text(arena, DEVICES "/%s/cpumask", pmu);
	if (!request->cpus)
		request->cpus = system_text(arena, DEVICES "/%s/cpus", pmu);
	return true;
}

void pmu_list_core_kinds(struct numbers *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) pmus = { 0 };
	pmu_list(&scratch, &pmus);
	vec_each (pmu, &pmus) {
		struct event_request request = { 0 };
		const char *cpus = system_text(&scratch, DEVICES "/%s/cpus", *pmu);
		if (cpus && *cpus && pmu_select(*pmu, &scratch, &request))
			vec_push(out, request.attr.type);
	}
}

const char *pmu_event_terms(const char *pmu, const char *event, struct arena *arena)
{
	return strchr(event, '.') ? NULL : system_text(arena, DEVICES "/%s/events/%s", pmu, event);
}

void pmu_event_unit(const char *pmu, const char *event, struct arena *arena,
		    struct event_request *request)
{
	const char *unit = system_text(arena, DEVICES "/%s/events/%s.unit", pmu, event);
	const char *scale = system_text(arena, DEVICES "/%s/events/%s.scale", pmu, event);
	if (!unit && !scale)
		return;
	request->unit = unit ? unit : "";
	request->scale = scale ? strtod(scale, NULL) : 1;
}

__u64 *attr_config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

struct error *pmu_set_term(const char *pmu, const char *term, uint64_t value,
			   struct perf_event_attr *attr)
{
	AUTO(arena) scratch = { 0 };
	char *format = system_text(&scratch, DEVICES "/%s/format/%s", pmu, term);
	if (!format)
		return error_new(ERR_NOT_FOUND, "%s has no term '%s'", pmu, term);
	/* Such as "config:0-7,32-35": the value's bits go there, lowest first. */
	__u64 *field = attr_config_field(attr, strsep(&format, ":"));
	AUTO(numbers) bits = { 0 };
	if (!field || !format || !number_list_parse(format, 63, &bits))
		return error_new(ERR_UNSUPPORTED, "sonde cannot set the term '%s' of %s", term,
				 pmu);
	uint64_t most = low_bits(UINT64_MAX, (unsigned)bits.count);
	if (value > most)
		return error_new(ERR_INVALID, "%s is at most %#" PRIx64, term, most);
	vec_each (bit, &bits) {
		*field = (*field & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return NULL;
}
