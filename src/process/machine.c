#include "process/machine.h"

#include "binary/nameless.h"
#include "process/generated_code.h"
#include "process/interpreters.h"
#include "process/machine_state.h"
#include "process/places.h"
#include "process/shedding.h"

#define RECENT_BITS 13
#define NAMED_BITS 15
#define NAMED_WAYS 4 /* a miss takes the images' lock, whose memory then moves between CPUs */

/* What was found at one address of one version of a space. The rule is made on demand. */
struct recent {
	uint64_t version, address;
	struct image *image;
	uint64_t offset;
	const struct rule *rule;
	bool is_noted, is_interpreter; /* the image is marked as sampled; and then this is known */
};

/* The same for naming, which meets more addresses and so gets smaller entries. */
struct named {
	uint64_t version, address;
	const struct place *place;
	uint32_t place_index;
};

struct machine {
	struct images *images;
	bool owns_images;
	bool may_have_generated_code;
	struct tasks tasks;
	struct process kernel, nowhere;
	struct shadow_stack *shadow;
	struct kernel_namer namer;

	/* Of the sample at hand. */
	struct code_map code;
	const struct process *process, *kernel_then;
	uint32_t tid;
	uint64_t time;
	struct sample_calls found;
	struct stack_frames frames, joined;

	uint64_t rules_version; /* of those in `recent` */
	size_t misses; /* of the first way: it picks the one to replace */
	struct recent recent[1 << RECENT_BITS];
	struct named named[(1 << NAMED_BITS) + NAMED_WAYS];
};

static size_t slot_of(const struct process *process, uint64_t address, unsigned bits)
{
	return (address ^ process->version << 48) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static struct recent *locate(struct machine *machine, const struct process *process,
			     uint64_t address)
{
	struct recent *recent = &machine->recent[slot_of(process, address, RECENT_BITS)];
	if (recent->address == address && recent->version == process->version)
		return recent;
	const struct mapping *mapping = space_find(&process->space, address);
	*recent = (struct recent){
		.version = process->version,
		.address = address,
		.image = mapping ? mapping->image : machine->images->unknown,
		.offset = mapping ? address - mapping->start + mapping->offset : address,
	};
	return recent;
}

static const struct rule *rule_at(struct code_map *code, uint64_t address)
{
	struct machine *machine = CONTAINER_OF(code, struct machine, code);
	struct recent *recent = locate(machine, machine->process, address);
	if (recent->rule)
		return recent->rule;
	LOCKED_IMAGES(images, machine->images);
	if (recent->image->kind != IMAGE_JIT)
		return recent->rule = image_rule(images, recent->image, recent->offset);
	generated_code_meet(images, recent->image, machine->process);
	struct generated_rule found = generated_code_rule(images, recent->image, address);
	recent->rule = found.is_final ? found.rule : NULL;
	return found.rule;
}

static bool may_return_to(struct code_map *code, uint64_t address)
{
	struct machine *machine = CONTAINER_OF(code, struct machine, code);
	const struct recent *recent = locate(machine, machine->process, address);
	LOCKED_IMAGES(images, machine->images);
	return image_may_return_to(images, recent->image, recent->offset);
}

static uint64_t probed_return(struct code_map *code, uint64_t cfa)
{
	struct machine *machine = CONTAINER_OF(code, struct machine, code);
	struct shadow_stack *shadow = machine->shadow;
	return shadow ? shadow->return_address(shadow, machine->tid, cfa) : 0;
}

static bool stack_depth(struct code_map *code, struct call call, uint64_t *out)
{
	struct machine *machine = CONTAINER_OF(code, struct machine, code);
	const struct recent *recent = locate(machine, machine->process, call.address);
	LOCKED_IMAGES(images, machine->images);
	return image_stack_depth(images, recent->image, recent->offset, call.exact, out);
}

static struct machine *machine_over(struct images *images)
{
	struct machine *machine = NEW(struct machine);
	machine->images = images;
	machine->may_have_generated_code = images->options.live; /* it may be given frozen spaces */
	machine->code = (struct code_map){ rule_at, may_return_to, probed_return, stack_depth };
	tasks_clear_space(&machine->tasks, &machine->kernel);
	tasks_clear_space(&machine->tasks, &machine->nowhere);
	return machine;
}

struct machine *machine_new(const struct recording *recording,
			    const struct machine_options *options)
{
	struct images *images = NEW(struct images);
	images_init(images, recording, options);
	struct machine *machine = machine_over(images);
	machine->owns_images = true;
	return machine;
}

struct machine *machine_new_beside(const struct machine *first)
{
	return machine_over(first->images);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	stack_frames_drop(&machine->frames);
	stack_frames_drop(&machine->joined);
	sample_calls_drop(&machine->found);
	space_drop(&machine->kernel.space);
	tasks_drop(&machine->tasks);
	if (machine->owns_images) {
		images_drop(machine->images);
		free(machine->images);
	}
	free(machine);
}

static unsigned cpu_mode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static void apply_mapping(struct machine *machine, const struct record *record)
{
	unsigned mode = cpu_mode(record);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	struct process *process = NULL;
	if (mode != PERF_RECORD_MISC_KERNEL)
		process = tasks_process(&machine->tasks, record->mmap.pid, record->mmap.tid);
	LOCKED_IMAGES(images, machine->images);
	if (machine->images->options.live)
		images_find_spares(machine->images, &machine->tasks);
	struct mapping mapping = images_mapping(images, record, process);
	machine->may_have_generated_code |= mapping.image && mapping.image->kind == IMAGE_JIT;
	tasks_map(&machine->tasks, process ? process : &machine->kernel, &mapping);
}

struct mapping_listener *machine_listener(struct machine *machine)
{
	return mapped_files_listener(machine->images->mapped_files);
}

static bool ends_process(const struct record *record)
{
	return record->type == PERF_RECORD_EXIT && record->task.pid == record->task.tid;
}

void machine_apply(struct machine *machine, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mapping(machine, record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		tasks_apply(&machine->tasks, record);
		if (machine->images->options.live && ends_process(record)) {
			LOCKED_IMAGES(images, machine->images);
			generated_code_end(images, record->task.pid, record->time);
		}
		break;
	case PERF_RECORD_KSYMBOL: {
		LOCKED_IMAGES(images, machine->images);
		struct mapping mapping = images_kernel_symbol(images, record);
		tasks_map(&machine->tasks, &machine->kernel, &mapping);
		break;
	}
	default:
		break;
	}
}

const char *machine_comm(struct machine *machine, uint32_t tid)
{
	return tasks_comm(&machine->tasks, tid);
}

const char *machine_own_comm(struct machine *machine, const char *name)
{
	return tasks_intern(&machine->tasks, name);
}

static const struct process *process_or_none(const struct machine *machine, uint32_t pid)
{
	return tasks_find_process(&machine->tasks, pid) ?: &machine->nowhere;
}

struct frozen_spaces machine_freeze_spaces(struct machine *machine, uint32_t pid)
{
	struct frozen_spaces spaces = { *process_or_none(machine, pid), machine->kernel };
	spaces.process.space = space_copy(&spaces.process.space);
	spaces.kernel.space = space_copy(&spaces.kernel.space);
	return spaces;
}

void frozen_spaces_drop(struct frozen_spaces *spaces)
{
	space_drop(&spaces->process.space);
	space_drop(&spaces->kernel.space);
}

bool machine_would_forget_code(struct machine *machine, const struct record *record)
{
	if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2 &&
	    !ends_process(record))
		return false;
	LOCKED_IMAGES(images, machine->images);
	return ends_process(record) ? images_jit_of(images, record->task.pid) != NULL
				    : images_lack_spares(images);
}

static void turn_to(struct machine *machine, const struct frozen_spaces *spaces,
		    const struct record *sample)
{
	machine->process = spaces ? &spaces->process : process_or_none(machine, sample->pid);
	machine->kernel_then = spaces ? &spaces->kernel : &machine->kernel;
	if (machine->rules_version != machine->images->rules_version) {
		machine->rules_version = machine->images->rules_version;
		memset(machine->recent, 0, sizeof machine->recent);
	}
	machine->tid = sample->tid;
	machine->time = sample->time;
}

static const struct process *owner_of_ip(const struct machine *machine, const struct record *sample)
{
	if (cpu_mode(sample) == PERF_RECORD_MISC_KERNEL)
		return machine->kernel_then;
	return cpu_mode(sample) == PERF_RECORD_MISC_USER ? machine->process : &machine->nowhere;
}

static const struct process *owner_of_call(const struct machine *machine, size_t index)
{
	if (machine->found.is_foreign)
		return &machine->nowhere;
	return index < machine->found.kernel_count ? machine->kernel_then : machine->process;
}

static struct named find_name(struct machine *machine, const struct process *process,
			      uint64_t address)
{
	const struct recent *recent = locate(machine, process, address);
	LOCKED_IMAGES(images, machine->images);
	struct named named = { process->version, address };
	if (recent->image->kind == IMAGE_JIT) {
		generated_code_meet(images, recent->image, process);
		struct generated_name name =
			generated_code_name(images, recent->image, address, machine->time);
		named.place = image_generated_place(images, recent->image, address, name.load);
		named.version = name.is_final ? named.version : 0;
	} else {
		named.place = image_place(images, recent->image, recent->offset);
	}
	named.place_index = (uint32_t)named.place->index;
	return named;
}

static bool names(const struct named *named, const struct process *process, uint64_t address)
{
	return named->address == address && named->version == process->version;
}

__attribute__((noinline)) static const struct named *
name_in_other_ways(struct machine *machine, struct named *ways, const struct process *process,
		   uint64_t address)
{
	size_t chosen = machine->misses++ % NAMED_WAYS;
	for (size_t way = NAMED_WAYS; way--;) {
		if (names(&ways[way], process, address))
			return &ways[way];
		chosen = ways[way].version ? chosen : way;
	}
	ways[chosen] = find_name(machine, process, address);
	return &ways[chosen];
}

/* `shown` is `address` or, for a return address, one more. */
static inline struct frame frame_at(struct machine *machine, const struct process *process,
				    uint64_t address, uint64_t shown)
{
	struct named *ways = &machine->named[slot_of(process, address, NAMED_BITS)];
	const struct named *named = names(ways, process, address)
					    ? ways
					    : name_in_other_ways(machine, ways, process, address);
	return (struct frame){ shown, named->place, named->place_index, (uint8_t)(shown - address),
			       process == &machine->kernel };
}

struct frame machine_frame(struct machine *machine, const struct record *sample)
{
	turn_to(machine, NULL, sample);
	uint64_t ip = sample->sample.ip;
	return frame_at(machine, owner_of_ip(machine, sample), ip, ip);
}

static const char *name_kernel_address(struct kernel_namer *namer, uint64_t address,
				       uint64_t *offset)
{
	struct machine *machine = CONTAINER_OF(namer, struct machine, namer);
	const struct place *place = frame_at(machine, &machine->kernel, address, address).place;
	*offset = place->symbol_offset;
	return place->symbol;
}

struct kernel_namer *machine_kernel_namer(struct machine *machine)
{
	machine->namer = (struct kernel_namer){ name_kernel_address };
	return &machine->namer;
}

static void find_calls(struct machine *machine, const struct record *sample, size_t limit)
{
	/* Callers are few and in the processor's cache; leaves are not. */
	__builtin_prefetch(&machine->named[slot_of(owner_of_ip(machine, sample), sample->sample.ip,
						   NAMED_BITS)]);
	sample_calls_find(&machine->found, machine->images->recording->arch, sample, &machine->code,
			  limit);
	/* No thread starts in generated code, whatever made the chain end there. */
	struct sample_calls *found = &machine->found;
	if (!machine->may_have_generated_code || found->calls.count == found->kernel_count ||
	    (found->end != END_ROOT && found->end != END_NO_RULE))
		return;
	struct call last = *vec_last(&found->calls);
	if (locate(machine, owner_of_call(machine, found->calls.count - 1),
		   last.address - !last.exact)
		    ->image->object.kind == OBJECT_JIT)
		found->end = END_IN_GENERATED_CODE;
}

/* Of those from `first` up to `end`, which have one owner. */
static void name_calls(struct machine *machine, size_t first, size_t end, bool shows_call)
{
	const struct process *owner = owner_of_call(machine, first);
	const struct call *calls = machine->found.calls.at;
	struct frame *frames = machine->frames.at;
	for (size_t i = first; i < end; i++) {
		uint64_t address = calls[i].address - (!calls[i].exact && calls[i].address);
		frames[i] =
			frame_at(machine, owner, address, shows_call ? address : calls[i].address);
	}
}

static struct stack make_stack(struct machine *machine, const struct record *sample, size_t limit,
			       bool shows_interpreter)
{
	turn_to(machine, NULL, sample);
	find_calls(machine, sample, limit);
	const struct sample_calls *found = &machine->found;
	machine->frames.count = 0;
	vec_reserve(&machine->frames, found->calls.count);
	name_calls(machine, 0, found->kernel_count, false);
	/* perf prints a chain's return addresses as they are, and its own less one. */
	name_calls(machine, found->kernel_count, found->calls.count, found->unwound);
	machine->frames.count = found->calls.count;
	const struct stack_frames *frames = &machine->frames;
	if (found->interpreted.count) {
		LOCKED_IMAGES(images, machine->images);
		logical_frames_join(images, frames, &found->interpreted, shows_interpreter,
				    &machine->joined);
		frames = &machine->joined;
	}
	return (struct stack){ frames->at, frames->count, stack_end_is_cut(found->end) };
}

struct stack machine_stack(struct machine *machine, const struct record *sample, size_t limit)
{
	return make_stack(machine, sample, limit, machine->images->options.shows_interpreter);
}

struct stack machine_full_stack(struct machine *machine, const struct record *sample)
{
	return make_stack(machine, sample, SIZE_MAX, true);
}

struct frame machine_leaf(struct machine *machine, const struct record *sample)
{
	/* Two marks and the program counter are the most that come before. */
	struct chain chain = sample->sample.chain;
	bool is_hidden = !machine->images->options.shows_interpreter &&
			 cpu_mode(sample) == PERF_RECORD_MISC_USER;
	for (size_t i = 2;
	     is_hidden && i + 1 < chain.count && chain.at[i - 2] == (uint64_t)PERF_CONTEXT_USER;
	     i++) {
		if (chain.at[i] != CONTEXT_INTERPRETED)
			continue;
		LOCKED_IMAGES(images, machine->images);
		const struct place *place =
			images_interpreted_place(images, (uint32_t)chain.at[i + 1]);
		return (struct frame){ .place = place, .place_index = (uint32_t)place->index };
	}
	return machine_frame(machine, sample);
}

void machine_tell_of_runtimes(struct machine *machine)
{
	generated_code_hint(machine->images);
	interpreters_tell(machine->images);
}

void machine_shed(struct machine *machine, size_t budget)
{
	LOCKED_IMAGES(images, machine->images);
	images_shed(images, &machine->tasks, budget);
}

void machine_postpone_kernel_names(struct machine *machine)
{
	machine->images->postpones_kernel_names = true;
}

void machine_name_kernel(struct machine *machine)
{
	LOCKED_IMAGES(images, machine->images);
	images_name_kernel(images);
}

const char *machine_made_up_name(struct machine *machine, const struct place *place,
				 uint64_t *start)
{
	LOCKED_IMAGES(images, machine->images);
	struct image *image = CONTAINER_OF(place->object, struct image, object);
	if (place->object->kind != OBJECT_USER ||
	    !image_function_start(images, image, place->file_offset, start))
		return NULL;
	const char **name = &symbol_names_insert(&image->made_up_names, *start, NULL)->value;
	if (!*name) {
		AUTO(text) text = { 0 };
		nameless_add_name((struct nameless){ *start, place->object->short_name }, &text);
		*name = arena_strdup(&images->arena, text_string(&text));
	}
	return *name;
}

struct binary *machine_binary(struct machine *machine, const struct object *object)
{
	LOCKED_IMAGES(images, machine->images);
	return image_binary(images, CONTAINER_OF(object, struct image, object));
}

void machine_use_shadow_stack(struct machine *machine, struct shadow_stack *shadow)
{
	machine->shadow = shadow;
}

struct images *machine_images(struct machine *machine)
{
	return machine->images;
}

const struct mapping *machine_mapping_at(struct machine *machine, uint32_t pid, uint64_t address)
{
	const struct process *process = tasks_find_process(&machine->tasks, pid);
	return process ? space_find(&process->space, address) : NULL;
}

/* True if the address is in an interpreter. */
static bool note_sample(struct machine *machine, const struct process *process, uint64_t address)
{
	struct recent *recent = locate(machine, process, address);
	if (recent->is_noted)
		return recent->is_interpreter;
	LOCKED_IMAGES(images, machine->images);
	struct image *image = recent->image;
	image->was_sampled = true;
	if (image->kind == IMAGE_JIT) {
		generated_code_meet(images, image, process);
		generated_code_note_sample(images, image, address);
	}
	recent->is_noted = image->kind != IMAGE_JIT;
	return recent->is_interpreter = image_is_interpreter(images, image);
}

const struct sample_calls *machine_calls(struct machine *machine,
					 const struct frozen_spaces *spaces,
					 const struct record *sample, size_t limit)
{
	turn_to(machine, spaces, sample);
	find_calls(machine, sample, limit);
	note_sample(machine, owner_of_ip(machine, sample), sample->sample.ip);
	const struct mapping *interpreter = NULL;
	for (size_t i = 0; i < machine->found.calls.count; i++) {
		struct call call = machine->found.calls.at[i];
		const struct process *owner = owner_of_call(machine, i);
		if (note_sample(machine, owner, call.address - !call.exact) && !interpreter &&
		    machine->found.unwound)
			interpreter = space_find(&owner->space, call.address - !call.exact);
	}
	if (interpreter)
		interpreters_add_frames(machine->images, interpreter, sample->sample.memory,
					&machine->found);
	return &machine->found;
}
