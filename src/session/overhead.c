#include "session/overhead.h"

#include <inttypes.h>
#include <unistd.h>

#include "backend/placement.h"
#include "base/clock.h"
#include "base/log.h"
#include "kernel/counter.h"
#include "kernel/probes.h"
#include "kernel/trap_cost.h"
#include "probe/flow.h"

#define PERIOD_NS (500 * NS_PER_MS)
#define PAUSE_PER_LOOK 50 /* times as long as the look took */
#define WARNING_PERCENT 25

/* Until the hits would matter even at the first cost, the trap is not measured. The second stands
 * in if it cannot be. */
static const struct trap_cost dearest_trap = { 10000, 20000 }, usual_trap = { 1000, 4000 };
#define KERNEL_TRAP_NS 200

struct watched_site {
	const struct breakpoint *breakpoint;
	uint64_t hits, hits_before; /* at the latest look, and at the one before */
	bool is_removed;
};

DEFINE_VEC(watched_sites, struct watched_site)
DEFINE_STRING_TABLE(sites_by_place, size_t)

struct overhead {
	struct overhead_parts parts;
	struct arena arena;
	const char *group;
	struct counter clock; /* of the target's time on CPUs */
	struct watched_sites sites; /* one for each breakpoint */
	struct sites_by_place by_place;
	struct trap_cost trap;
	bool has_kind[PROBE_USER + 1];
	bool knows_trap, has_warned, has_removed;
	uint64_t next_look_ns;
	struct clock_readings {
		uint64_t wall_ns, cpu_ns;
	} latest, elapsed; /* since the look before */
};

struct error *overhead_open(const struct overhead_parts *parts, struct overhead **out)
{
	AUTO(overhead) *self = NEW(struct overhead);
	self->parts = *parts;
	self->group = probes_own_group(&self->arena);
	self->trap = dearest_trap;
	struct coverage coverage = *live_coverage(parts->live);
	if (coverage.tids.count)
		coverage.cpus = (struct numbers){ 0 };
	struct event_request clock = { .name = "task-clock",
				       .attr = { .type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_TASK_CLOCK,
						 .inherit = coverage.tids.count > 0 } };
	TRY(counter_open(&clock, &coverage, NULL, &self->arena, &self->clock));
	self->latest.wall_ns = clock_now_ns();
	self->next_look_ns = self->latest.wall_ns + PERIOD_NS;
	*out = TAKE(self);
	return NULL;
}

void overhead_free(struct overhead *self)
{
	if (!self)
		return;
	counter_drop(&self->clock);
	watched_sites_drop(&self->sites);
	sites_by_place_drop(&self->by_place);
	arena_drop(&self->arena);
	free(self);
}

/* The kernel spells numbers its own way. */
static const char *place_key(struct arena *arena, const struct definition *site)
{
	int name_size = site->path ? 0 : (int)strcspn(site->place, "+");
	return arena_printf(arena, "%d %llx %.*s%s", site->is_return,
			    strtoull(site->place + name_size, NULL, 0), name_size, site->place,
			    site->path ?: "");
}

/* A plan grows by the breakpoints that end tail calls. */
static void learn_new_sites(struct overhead *self)
{
	const struct breakpoints *breakpoints = &self->parts.plan->breakpoints;
	for (size_t i = self->sites.count; i < breakpoints->count; i++) {
		vec_push(&self->sites, (struct watched_site){ breakpoints->at[i] });
		if (breakpoints->at[i]->site.watched)
			continue;
		struct definition site =
			placement_definition(&self->arena, breakpoints->at[i], "", "");
		self->has_kind[site.kind] = true;
		sites_by_place_insert(&self->by_place, place_key(&self->arena, &site), NULL)
			->value = i;
	}
}

static struct watched_site *site_of(struct overhead *self, struct arena *scratch,
				    const struct definition *site)
{
	const size_t *index =
		strcmp(site->group, self->group) == 0
			? sites_by_place_find(&self->by_place, place_key(scratch, site))
			: NULL;
	return index ? &self->sites.at[*index] : NULL;
}

static struct error *count_hits(struct overhead *self, struct arena *scratch,
				struct definitions *listed)
{
	AUTO(numbers) hits = { 0 };
	for (enum probe_kind kind = PROBE_KERNEL; kind <= PROBE_USER; kind++) {
		if (self->has_kind[kind])
			TRY(probes_count_hits(self->parts.tracefs, kind, scratch, listed, &hits));
	}
	vec_each (site, &self->sites)
		site->hits_before = site->hits;
	for (size_t i = 0; i < listed->count; i++) {
		struct watched_site *site = site_of(self, scratch, &listed->at[i]);
		if (site && !site->is_removed)
			site->hits = MAX(site->hits, hits.at[i]);
	}
	struct clock_readings now = { clock_now_ns() };
	each_open_fd (opened, &self->clock)
		now.cpu_ns += counter_read(&self->clock, opened).value;
	self->elapsed =
		(struct clock_readings){ now.wall_ns - self->latest.wall_ns,
					 now.cpu_ns - MIN(now.cpu_ns, self->latest.cpu_ns) };
	self->latest = now;
	return NULL;
}

static uint64_t cost_of_reads(const struct hit_work *work, const struct reads *reads)
{
	uint64_t ns = 0;
	vec_each (each, reads) {
		const struct read *read = *each;
		ns += cost_of_reads(work, &read->test) + cost_of_reads(work, &read->body);
		if (read->address)
			ns += read->is_text ? work->text_ns : work->read_ns;
	}
	return ns;
}

static uint64_t cost_of_hit(const struct overhead *self, const struct breakpoint *breakpoint)
{
	const struct hit_work *work = &self->parts.backend->work;
	uint64_t ns = KERNEL_TRAP_NS;
	if (breakpoint->probed->kind == PROBED_USER) {
		bool is_emulated = code_decode(breakpoint->probed, breakpoint->placed_at).probing ==
				   PROBING_EMULATED;
		ns = (is_emulated ? self->trap.emulated_ns : self->trap.stepped_ns) +
		     (breakpoint->site.is_return ? self->trap.emulated_ns : 0);
	}
	vec_each (action, &breakpoint->actions)
		ns += work->action_ns + cost_of_reads(work, &(*action)->needs.reads) +
		      ((*action)->with_stack ? work->stack_ns : 0);
	return ns;
}

/* A program that mostly sleeps is not held up by a large share of the little that it does. A kernel
 * probe costs every process. */
static double percent_of(const struct overhead *self, const struct watched_site *site)
{
	uint64_t hits = site->hits - site->hits_before, wall_ns = self->elapsed.wall_ns;
	if (!hits)
		return 0;
	uint64_t whole_ns = site->breakpoint->probed->kind == PROBED_USER
				    ? MAX(wall_ns, self->elapsed.cpu_ns)
				    : wall_ns * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	return 100.0 * (double)(hits * cost_of_hit(self, site->breakpoint)) / (double)whole_ns;
}

struct burden {
	double percent;
	uint64_t hits_a_second;
	const char *hottest; /* the name of a probe */
};

static struct burden burden_of(const struct overhead *self, size_t batch)
{
	struct burden burden = { 0 };
	double most = 0;
	uint64_t hits = 0;
	vec_each (site, &self->sites) {
		if (site->is_removed || (batch != ALL_BATCHES && site->breakpoint->batch != batch))
			continue;
		double percent = percent_of(self, site);
		burden.percent += percent;
		hits += site->hits - site->hits_before;
		if (percent > most) {
			most = percent;
			burden.hottest = site->breakpoint->actions.at[0]->probe->name;
		}
	}
	burden.hits_a_second = hits * NS_PER_MS / (self->elapsed.wall_ns / 1000);
	return burden;
}

static struct error *remove_batch(struct overhead *self, size_t batch,
				  const struct definitions *listed)
{
	AUTO(arena) scratch = { 0 };
	AUTO(numbers) tracepoints = { 0 };
	const struct definition *latest = NULL;
	vec_each (definition, listed) {
		const struct watched_site *site = site_of(self, &scratch, definition);
		if (!site || site->breakpoint->batch != batch ||
		    (latest && same_event(latest, definition)))
			continue;
		latest = definition;
		vec_push(&tracepoints, 0);
		TRY(tracefs_event_id(self->parts.tracefs, definition->group, definition->event,
				     vec_last(&tracepoints)));
	}
	live_remove(self->parts.live, &tracepoints);
	if (self->parts.attachment->remove)
		self->parts.attachment->remove(self->parts.attachment, batch);
	vec_each (site, &self->sites)
		site->is_removed |= site->breakpoint->batch == batch;
	self->has_removed = true;
	return NULL;
}

static void tell_removal(const struct overhead *self, size_t batch, struct burden burden)
{
	size_t others = 0;
	vec_each (probe, &self->parts.plan->probes)
		others += (*probe)->batch == batch && (*probe)->role < ROLE_SPAN_END &&
			  strcmp((*probe)->name, burden.hottest) != 0;
	AUTO_FREE char *more =
		memory_printf(" and %zu more probe%s with it", others, others == 1 ? "" : "s");
	log_warning("removed %s%s: %" PRIu64
		    " hits a second took about %.2g%% of the time, and --max-overhead is %g; "
		    "later hits are not seen",
		    burden.hottest, others ? more : "", burden.hits_a_second,
		    MIN(burden.percent, 99), self->parts.most_percent);
}

static struct error *look(struct overhead *self)
{
	AUTO(arena) scratch = { 0 };
	AUTO(definitions) listed = { 0 };
	double limit = self->parts.most_percent;
	learn_new_sites(self);
	TRY(count_hits(self, &scratch, &listed));
	if (burden_of(self, ALL_BATCHES).percent < (limit > 0 ? limit : WARNING_PERCENT))
		return NULL;
	if (!self->knows_trap && self->has_kind[PROBE_USER] &&
	    !error_tolerate(trap_cost_measure(self->parts.tracefs, self->group, &self->trap)))
		self->trap = usual_trap;
	if (!self->knows_trap && self->has_kind[PROBE_USER])
		log_debug("a trap costs %" PRIu64 " ns here, or %" PRIu64 " with a step",
			  self->trap.emulated_ns, self->trap.stepped_ns);
	self->knows_trap = true;
	for (size_t batch = 0; limit > 0 && batch <= self->parts.plan->last_batch; batch++) {
		struct burden burden = burden_of(self, batch);
		if (burden.percent <= limit)
			continue;
		TRY(remove_batch(self, batch, &listed));
		tell_removal(self, batch, burden);
	}
	struct burden all = burden_of(self, ALL_BATCHES);
	if (limit > 0 || all.percent < WARNING_PERCENT)
		return NULL;
	self->has_warned = true;
	log_warning("the probes slow the target down: %" PRIu64
		    " hits a second take about %.2g%% of the time, most of it at %s",
		    all.hits_a_second, MIN(all.percent, 99), all.hottest);
	log_hints("probe a function that is called less often, or set a limit with --max-overhead");
	return NULL;
}

void overhead_check(struct overhead *self)
{
	if (self->has_warned || clock_now_ns() < self->next_look_ns)
		return;
	uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	/* It fails when another tracer changes the kernel's lists meanwhile; the next may not. */
	AUTO(error) *err = look(self);
	if (err)
		log_debug("cannot tell what the probes cost: %s", err->text);
	uint64_t pause_ns = PAUSE_PER_LOOK * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	self->next_look_ns = clock_now_ns() + MAX(PERIOD_NS, pause_ns);
}

bool overhead_has_removed(const struct overhead *self)
{
	return self && self->has_removed;
}
