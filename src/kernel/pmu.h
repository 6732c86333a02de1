/* kernel/pmu.h: the kernel's event sources, as sysfs describes them. */
#pragma once

#include "kernel/request.h"

/* These append sorted names. */
void pmu_list(struct arena *arena, struct strings *out);
void pmu_list_events(const char *pmu, struct arena *arena, struct strings *out);
void pmu_list_terms(const char *pmu, struct arena *arena, struct strings *out);

/* Appends the type of each PMU that serves one kind of core, as cpu_core and cpu_atom do. */
void pmu_list_core_kinds(struct numbers *out);

/* Sets the type and CPUs. False if there is no such PMU. */
bool pmu_select(const char *pmu, struct arena *arena, struct event_request *request);
/* The terms that one of its named events stands for; NULL if it has none so named. */
const char *pmu_event_terms(const char *pmu, const char *event, struct arena *arena);
/* Sets the unit and scale, if that event has them. */
void pmu_event_unit(const char *pmu, const char *event, struct arena *arena,
		    struct event_request *request);
/* Puts `value` in the bits of `attr` that the PMU gives to `term`; ERR_NOT_FOUND if none. */
MUST_USE struct error *pmu_set_term(const char *pmu, const char *term, uint64_t value,
				    struct perf_event_attr *attr);
/* The field called config, config1 or config2; NULL for any other name. */
__u64 *attr_config_field(struct perf_event_attr *attr, const char *name);
