#include "backend/bpf/backend.h"

#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "backend/bpf/decoder.h"
#include "backend/bpf/hit_ring.h"
#include "backend/bpf/holding.h"
#include "backend/bpf/hook.h"
#include "backend/bpf/obstacle.h"
#include "backend/bpf/watches.h"
#include "base/file.h"
#include "kernel/probes.h"

#define RING_SIZE (UINT32_C(4) << 20)
#define LARGE_RING_SIZE (UINT32_C(16) << 20) /* for records that can be large */
#define LARGEST_RING_SIZE (UINT32_C(1) << 30)
#define LARGE_RECORD_SIZE (UINT32_C(32) << 10)

/* Past so many calls under way, the oldest are forgotten. That is how those that never end go. */
#define MOST_CALLS 32768
#define MOST_HELD 4096

DEFINE_VEC(hooks, struct hook)
DEFINE_VEC(hit_rings, struct hit_ring *)

struct bpf_attachment {
	struct attachment attachment;
	struct feed feed;
	const struct plan *plan;
	struct backend_setup session;
	size_t first_request, request_count;
	struct hooks hooks;
	pthread_mutex_t closing; /* of those, which the draining thread does too */
	struct hooks later_hooks;
	struct watch_hooks watch_hooks;
	struct kernel_reader reader;
	struct program_setup programs;
	struct hit_rings rings;
	struct counting counting;
	struct decoder decoder;
};

static struct bpf_attachment *own(struct attachment *attachment)
{
	return CONTAINER_OF(attachment, struct bpf_attachment, attachment);
}

static struct bpf_attachment *owner_of(struct feed *feed)
{
	return CONTAINER_OF(feed, struct bpf_attachment, feed);
}

static bool drain_feed(struct feed *feed, struct queue *queue, uint64_t *latest)
{
	bool is_whole = true;
	epoll_wait(feed->fd, (struct epoll_event[HIT_KINDS]){ 0 }, HIT_KINDS, 0);
	vec_each (ring, &owner_of(feed)->rings)
		is_whole &= hit_ring_drain(*ring, queue, latest);
	return is_whole;
}

static void finish_feed(struct feed *feed, struct queue *queue)
{
	vec_each (ring, &owner_of(feed)->rings)
		hit_ring_finish(*ring, queue);
}

static void close_hooks(struct bpf_attachment *self, struct hooks *hooks, size_t batch)
{
	pthread_mutex_lock(&self->closing);
	vec_each (hook, hooks) {
		if (batch == ALL_BATCHES || hook->batch == batch)
			hook_drop(hook);
	}
	pthread_mutex_unlock(&self->closing);
}

static void close_feed(struct feed *feed)
{
	close_hooks(owner_of(feed), &owner_of(feed)->hooks, ALL_BATCHES);
}

static void remove_batch(struct attachment *attachment, size_t batch)
{
	struct bpf_attachment *self = own(attachment);
	close_hooks(self, &self->hooks, batch);
	close_hooks(self, &self->later_hooks, batch);
}

static void decode_feed(struct feed *feed, struct bytes bytes, struct record *out)
{
	decoder_record(&owner_of(feed)->decoder, bytes, out);
}

static bool take(struct attachment *attachment, const struct record *record, struct raw_hit *out)
{
	struct bpf_attachment *self = own(attachment);
	vec_each (ring, &self->rings) {
		uint64_t gap_end = hit_ring_gap_end(*ring);
		attachment->gap_end = MAX(attachment->gap_end, gap_end);
	}
	if (record->type != PERF_RECORD_SAMPLE ||
	    record->event->index - self->first_request >= self->request_count)
		return false;
	*out = decoder_hit(&self->decoder, record->sample.raw);
	return true;
}

static uint32_t choose_ring_size(const struct bpf_attachment *self)
{
	size_t pages = self->session.options->ring_pages;
	if (pages)
		return (uint32_t)MIN(pages * (size_t)getpagesize(), LARGEST_RING_SIZE);
	vec_each (action, &self->plan->actions) {
		if ((*action)->with_stack ||
		    needs_size(&(*action)->needs, LARGE_RECORD_SIZE) >= LARGE_RECORD_SIZE)
			return LARGE_RING_SIZE;
	}
	return RING_SIZE;
}

static uint32_t find_call_state_size(const struct bpf_attachment *self)
{
	size_t most = 0;
	vec_each (action, &self->plan->actions) {
		const struct call_plan *call = (*action)->call;
		const struct counted_action *counted = counting_of(&self->counting, *action);
		if (!call)
			continue;
		size_t size = MIN(call->kept.count, MOST_KEPT) * sizeof(uint64_t) +
			      (counted && call->has_exits ? entry_notes_size(counted) : 0);
		most = MAX(most, size);
	}
	return (uint32_t)(offsetof(struct call_state, kept) + most);
}

static struct error *make_hit_maps(struct bpf_attachment *self, int *maps)
{
	const struct program_setup *programs = &self->programs;
	const struct map_shape shapes[HIT_MAP_COUNT] = {
		[MAP_RING] = { "sonde_hits", BPF_MAP_TYPE_RINGBUF,
			       .count = programs->dispatch.ring_size },
		[MAP_LOSSES] = { "sonde_losses", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
				 sizeof(struct losses), 1 },
		[MAP_CALLS] = { "sonde_calls", BPF_MAP_TYPE_LRU_HASH, sizeof(struct call_id),
				programs->call_state_size,
				self->plan->calls.count ? MOST_CALLS : 1 },
		[MAP_HELD] = { "sonde_held", BPF_MAP_TYPE_HASH, sizeof(struct call_id), HELD_SIZE,
			       programs->held_calls ? MOST_HELD : 1 },
	};
	for (size_t map = 0; map < COUNT(shapes); map++)
		TRY(loader_make_map(shapes[map], &maps[map]));
	struct hit_ring *ring;
	TRY(hit_ring_open(maps, programs->dispatch.ring_size, self->session.options->clock,
			  self->feed.fd, &ring));
	vec_push(&self->rings, ring);
	return NULL;
}

static struct error *make_maps(struct bpf_attachment *self)
{
	struct program_setup *programs = &self->programs;
	programs->call_state_size = find_call_state_size(self);
	programs->held_calls = holding_choose(self->session.arena, self->plan);
	programs->dispatch.ring_size = choose_ring_size(self);
	self->feed.fd = epoll_create1(EPOLL_CLOEXEC);
	if (self->feed.fd < 0)
		return error_errno(errno, "cannot wait for hits");
	vec_each (breakpoint, &self->plan->breakpoints) {
		bool in_kernel = site_class_of(*breakpoint) >= KERNEL_SITES;
		int *maps = programs->hit_maps[in_kernel ? KERNEL_HITS : USER_HITS];
		if (maps[MAP_RING] < 0)
			TRY(make_hit_maps(self, maps));
	}
	if (self->counting.is_used)
		TRY(tally_maps_open(self->plan->probes.count, programs->session_maps,
				    &self->decoder.tallies));
	return loader_make_map((struct map_shape){ "sonde_per_cpu", BPF_MAP_TYPE_PERCPU_ARRAY,
						   sizeof(uint32_t), sizeof(uint64_t), 1 },
			       &programs->session_maps[MAP_PER_CPU]);
}

static struct error *learn_kernel(struct bpf_attachment *self)
{
	struct kernel_facts *kernel = &self->programs.kernel;
	struct kernel_reader *reader = &self->reader;
	TRY(kernel_types_open(&kernel->types));
	TRY(kernel_reader_open(kernel->types, reader));
	kernel->per_cpu_word =
		kernel_per_cpu_value(reader, self->programs.session_maps[MAP_PER_CPU]);
	kernel->pid_namespace = kernel_pid_namespace(reader, &kernel->pid_level);
	vec_each (hook, &self->hooks)
		hook->active_events = kernel_active_events(reader, hook->events.at[0]);
	return kernel_reader_check(reader);
}

static struct error *attach_hooks(struct bpf_attachment *self, const struct coverage *coverage)
{
	vec_each (hook, &self->hooks)
		TRY(hook_open(hook, coverage));
	TRY(make_maps(self));
	TRY(learn_kernel(self));
	struct dispatch_options *dispatch = &self->programs.dispatch;
	dispatch->stack = self->session.requests->at[self->first_request].stack;
	dispatch->stack.copy_size = MIN(dispatch->stack.copy_size, dispatch->ring_size / 4);
	dispatch->stack.may_be_captured &= dispatch->ring_size >= CAPTURER_SMALLEST_RING;
	if (dispatch->stack.may_be_captured) {
		struct capture_guide *guide = &self->session.options->capturer->guide;
		TRY(capture_guide_open(guide));
		memcpy(&self->programs.session_maps[MAP_CAPTURE], guide->maps, sizeof guide->maps);
	}
	vec_each (hook, &self->hooks)
		dispatch->has_trampolines |= hook->class == USER_RETURN_SITES;
	vec_each (hook, &self->hooks) {
		dispatch->active_events = hook->active_events;
		TRY(hook_attach(hook, coverage, &self->reader, &self->programs));
	}
	return NULL;
}

static struct error *attach(struct attachment *attachment, struct source *live)
{
	struct bpf_attachment *self = own(attachment);
	struct error *err = attach_hooks(self, live_coverage(live));
	vec_each (hook, &self->watch_hooks)
		err = err ?: watch_hook_attach(hook, self->session.requests, live, &self->programs);
	if (err)
		return err->kind == ERR_UNSUPPORTED ? error_hint(err, "try --engine tracefs") : err;
	struct event *const *events = &live->recording->events.at[self->first_request];
	decoder_init(&self->decoder, self->programs.kernel.types, events[self->request_count - 1],
		     events[0]);
	live_take_feed(live, &self->feed);
	return NULL;
}

static struct error *define_hook(struct bpf_attachment *self, struct hook *hook, size_t number)
{
	struct arena *arena = self->session.arena;
	return hook_define(hook, arena, self->session.tracefs,
			   arena_printf(arena, "sites_%zu", number));
}

static struct error *add_later_hook(struct bpf_attachment *self,
				    const struct breakpoint *breakpoint, uint64_t pid)
{
	AUTO(coverage) coverage = { 0 };
	TRY(coverage_resolve(&(struct target){ .pids = { &pid, 1 } }, 0, false, &coverage));
	vec_push(&self->later_hooks, (struct hook){ site_class_of(breakpoint), breakpoint->batch });
	struct hook *hook = vec_last(&self->later_hooks);
	vec_push(&hook->sites, (struct placed_site){ breakpoint });
	TRY(define_hook(self, hook,
			SITE_CLASSES * (self->plan->last_batch + 1) + self->later_hooks.count));
	vec_each (first, &self->hooks) {
		if (first->batch == hook->batch)
			self->programs.dispatch.active_events = first->active_events;
	}
	TRY(hook_open(hook, &coverage));
	return hook_attach(hook, &coverage, &self->reader, &self->programs);
}

static struct error *extend(struct attachment *attachment, const struct breakpoint *breakpoint,
			    uint32_t pid)
{
	AUTO(error) *err = add_later_hook(own(attachment), breakpoint, pid);
	return err && err->kind != ERR_NOT_FOUND ? TAKE(err) : NULL;
}

static void collect(struct attachment *attachment, struct kernel_counts *out)
{
	tally_maps_collect(own(attachment)->decoder.tallies, out);
}

static void release(struct attachment *attachment)
{
	struct bpf_attachment *self = own(attachment);
	remove_batch(attachment, ALL_BATCHES);
	hooks_drop(&self->later_hooks);
	hooks_drop(&self->hooks);
	probes_sweep(self->session.tracefs, true);
	vec_each (ring, &self->rings)
		hit_ring_free(*ring);
	hit_rings_drop(&self->rings);
	fd_drop(&self->feed.fd);
	for (size_t kind = 0; kind < HIT_KINDS; kind++) {
		for (size_t map = 0; map < HIT_MAP_COUNT; map++)
			fd_drop(&self->programs.hit_maps[kind][map]);
	}
	fd_drop(&self->programs.session_maps[MAP_PER_CPU]);
	kernel_reader_drop(&self->reader);
	kernel_types_free(self->programs.kernel.types);
	tally_maps_free(self->decoder.tallies);
	decoder_drop(&self->decoder);
	free(self);
}

/* It never fires. It only lends its attributes to the hits that have a stack. */
static struct event_request stack_request(void)
{
	return (struct event_request){ .name = "dummy",
				       .attr = { .type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_DUMMY,
						 .sample_period = 1,
						 .sample_type = PERF_SAMPLE_CPU },
				       .is_fed = true };
}

static struct error *define_hooks(struct bpf_attachment *self, size_t batch)
{
	for (enum site_class class = USER_SITES; class < SITE_CLASSES; class ++) {
		struct hook hook = { class, batch };
		vec_each (breakpoint, &self->plan->breakpoints) {
			if (site_class_of(*breakpoint) == class && (*breakpoint)->batch == batch)
				vec_push(&hook.sites, (struct placed_site){ *breakpoint });
		}
		if (!hook.sites.count)
			continue;
		vec_push(&self->hooks, hook);
		TRY(define_hook(self, vec_last(&self->hooks), SITE_CLASSES * batch + class));
		vec_push(self->session.requests, vec_last(&self->hooks)->request);
	}
	return NULL;
}

static bool has_stacks(const struct plan *plan)
{
	vec_each (action, &plan->actions) {
		if ((*action)->with_stack)
			return true;
	}
	return false;
}

static struct error *prepare(const struct plan *plan, const struct backend_setup *setup,
			     struct attachment **out)
{
	struct bpf_attachment *self = NEW(struct bpf_attachment);
	self->attachment = (struct attachment){ .attach = attach,
						.take = take,
						.extend = extend,
						.remove = remove_batch,
						.release = release };
	self->feed = (struct feed){ -1, drain_feed, finish_feed, close_feed, decode_feed };
	pthread_mutex_init(&self->closing, NULL);
	self->plan = plan;
	self->session = *setup;
	self->programs.sent_actions = &self->decoder.actions;
	memset(self->programs.hit_maps, -1, sizeof self->programs.hit_maps);
	self->programs.session_maps[MAP_PER_CPU] = -1;
	*out = &self->attachment;

	self->counting = counting_choose(setup->arena, plan);
	self->decoder.counting = self->programs.counting = &self->counting;
	self->attachment.collect = self->counting.is_used ? collect : NULL;
	if (setup->options->exclude_self && target_is_cpus(&setup->options->target))
		self->counting.ignored_pid = (uint32_t)getpid();

	if (!setup->options->has_clock) {
		setup->options->has_clock = true;
		setup->options->clock = CLOCK_MONOTONIC;
	}
	self->first_request = setup->requests->count;
	if (has_stacks(plan))
		vec_push(setup->requests, stack_request());
	for (size_t batch = 0; batch <= plan->last_batch; batch++)
		TRY(define_hooks(self, batch));
	watch_hooks_request(setup->arena, plan, setup->requests, &self->watch_hooks);
	self->request_count = setup->requests->count - self->first_request;
	return NULL;
}

const struct backend backend_bpf = {
	.name = "bpf",
	.work = { .action_ns = 100, .read_ns = 30, .text_ns = 50, .stack_ns = 700 },
	.obstacle = bpf_obstacle,
	.prepare = prepare
};
