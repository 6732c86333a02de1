#include "backend/bpf/tallies.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "ebpf/loader.h"

/* Each takes some 130 bytes of the kernel's memory, once it is used. */
#define MOST_TALLIES (UINT32_C(1) << 19)
#define BATCH 1024
#define WAIT_US 100

/* What its first hit tells of a tally. */
struct known_tally {
	uint32_t number;
	enum measure_sign sign;
};

DEFINE_TABLE(known_tallies, struct digest, struct known_tally, hash_digest, equal_digests)
DEFINE_TABLE(early_tallies, struct digest, struct kernel_tally, hash_digest, equal_digests)

struct tally_maps {
	int state_map, maps[2];
	struct tally_state *state;
	size_t state_size, probe_count;
	struct known_tallies current;
	struct early_tallies early; /* that were collected before their first hit came */
	uint32_t numbers;
	struct hit_tallies ready;
};

struct error *tally_maps_open(size_t probe_count, int *maps, struct tally_maps **out)
{
	AUTO(tally_maps) *self = NEW(struct tally_maps);
	*self = (struct tally_maps){ -1, { -1, -1 }, MAP_FAILED, .probe_count = probe_count };
	self->state_size = sizeof *self->state + probe_count * sizeof *self->state->of_probes;
	TRY(loader_make_map((struct map_shape){ "sonde_counting", BPF_MAP_TYPE_ARRAY,
						sizeof(uint32_t), (uint32_t)self->state_size, 1,
						BPF_F_MMAPABLE },
			    &self->state_map));
	for (size_t i = 0; i < COUNT(self->maps); i++)
		TRY(loader_make_map((struct map_shape){ "sonde_tallies", BPF_MAP_TYPE_HASH,
							sizeof(struct digest),
							sizeof(struct kernel_tally), MOST_TALLIES,
							BPF_F_NO_PREALLOC },
				    &self->maps[i]));
	self->state = mmap(NULL, self->state_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			   self->state_map, 0);
	if (self->state == MAP_FAILED)
		return error_errno(errno, "cannot share a BPF map");
	maps[MAP_TALLY_STATE] = self->state_map;
	maps[MAP_EVEN_TALLIES] = self->maps[0];
	maps[MAP_ODD_TALLIES] = self->maps[1];
	*out = TAKE(self);
	return NULL;
}

void tally_maps_free(struct tally_maps *self)
{
	if (!self)
		return;
	if (self->state != MAP_FAILED)
		munmap(self->state, self->state_size);
	fd_drop(&self->state_map);
	fd_drop(&self->maps[0]);
	fd_drop(&self->maps[1]);
	known_tallies_drop(&self->current);
	early_tallies_drop(&self->early);
	hit_tallies_drop(&self->ready);
	free(self);
}

static void make_ready(struct tally_maps *self, struct known_tally known,
		       const struct kernel_tally *counted)
{
	__int128_t sum = (__int128_t)counted->sum_high << 64 | counted->sum_low;
	struct hit_tally tally = { known.number, known.sign != UNMEASURED, counted->count,
				   sum,		 counted->least,	   counted->most };
	if (known.sign == NEGATIVE) {
		tally.sum = -sum;
		tally.least = -(__int128_t)counted->most;
		tally.most = -(__int128_t)counted->least;
	}
	vec_push(&self->ready, tally);
}

uint32_t tally_maps_number(struct tally_maps *self, const struct sent_count *sent)
{
	if (!sent->has_tally)
		return 0;
	struct known_tally known = { ++self->numbers, sent->key.sign };
	const struct kernel_tally *early = early_tallies_find(&self->early, sent->digest);
	if (early) {
		make_ready(self, known, early);
		early_tallies_remove(&self->early, sent->digest);
	} else if (sent->key.generation == self->state->generation) {
		known_tallies_insert(&self->current, sent->digest, NULL)->value = known;
	}
	return known.number;
}

/* No program sleeps while it is among the users, so this ends once each has had a CPU. */
static void await_users(const struct tally_state *state, size_t parity)
{
	for (size_t i = 0; i < USER_COUNTS; i++) {
		while (__atomic_load_n(&state->users[i].of_parity[parity], __ATOMIC_SEQ_CST))
			usleep(WAIT_US);
	}
}

static void empty_map(struct tally_maps *self, int map)
{
	struct digest digests[BATCH];
	struct kernel_tally counted[BATCH];
	uint32_t position = 0, count;
	for (int failure = 0; !failure;) {
		count = BATCH;
		failure = bpf_map_lookup_and_delete_batch(map, &position, &position, digests,
							  counted, &count, NULL);
		for (uint32_t i = 0; i < count && (!failure || failure == -ENOENT); i++) {
			const struct known_tally *known =
				known_tallies_find(&self->current, digests[i]);
			if (counted[i].count && known)
				make_ready(self, *known, &counted[i]);
			else if (counted[i].count)
				early_tallies_insert(&self->early, digests[i], NULL)->value =
					counted[i];
		}
	}
}

void tally_maps_collect(struct tally_maps *self, struct kernel_counts *out)
{
	struct tally_state *state = self->state;
	size_t parity = __atomic_fetch_add(&state->generation, 1, __ATOMIC_SEQ_CST) % 2;
	await_users(state, parity);
	empty_map(self, self->maps[parity]);
	known_tallies_drop(&self->current);
	self->numbers = 0;
	out->tallies = self->ready;
	self->ready = (struct hit_tallies){ 0 };
	for (size_t i = 0; i < self->probe_count; i++) {
		uint64_t counts[PROBE_COUNTS];
		for (size_t which = 0; which < PROBE_COUNTS; which++)
			counts[which] = __atomic_exchange_n(&state->of_probes[i][which], 0,
							    __ATOMIC_RELAXED);
		vec_push(&out->calls, (struct call_counts){ .begun = counts[COUNT_BEGUN],
							    .ended = counts[COUNT_ENDED] });
		out->undecided += counts[COUNT_UNDECIDED];
	}
}
