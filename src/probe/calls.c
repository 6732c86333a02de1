#include "probe/calls.h"

#include "base/words.h"
#include "binary/linkage.h"
#include "probe/branches.h"
#include "probe/call_frames.h"
#include "probe/flow.h"
#include "probe/go_code.h"
#include "probe/instructions.h"

/* Past so many functions, a tail call counts as one to code that is not known. */
#define MAX_TAIL_TARGETS 64
#define MAX_SKIPPED 32
#define MAX_KNOWN_CALLERS 32 /* in one file */
#define MAX_CALLER_ROUNDS 3
#define KERNEL_WAY_HINT \
	"--return-probes kernel needs no decoding, but it can break fibers and exceptions"

/* A function in which the call may go on. */
struct callee {
	struct probe_binary *probed;
	const struct flow *flow;
};

DEFINE_VEC(callees, struct callee)
DEFINE_NUMBER_TABLE(seen_points, bool)

struct exit_search {
	struct probe_binaries *binaries;
	const struct strings *files;
	struct frame_maker maker;
	struct call_frame on_leaving;
	struct callees callees; /* the first is the function itself */
	struct seen_points seen; /* functions may share code */
	uint64_t entry;
	struct call_points *out;
};

static void exit_search_drop(struct exit_search *search)
{
	callees_drop(&search->callees);
	seen_points_drop(&search->seen);
}

static struct call_point point_at(enum call_point_kind kind, struct probe_binary *probed,
				  uint64_t address, struct call_frame frame)
{
	return (struct call_point){ kind, probed, address,
				    symbols_at(probe_binary_symbols(probed), address), frame };
}

static const struct flow *flow_of_site(struct probe_binary *probed, const struct site *site)
{
	struct code_part part;
	if (site->has_scope && code_part_at(probed, site->address, &part))
		return flow_find(probed, part.start, &site->scope.function.holder);
	return flow_find(probed, site->address, NULL);
}

/* The kernel refuses arm64's returns that check a signature. The instruction before such a return
 * serves as well if it only releases the frame. Returns by how much; or 0. */
static int32_t release_before(const struct callee *callee, uint64_t address)
{
	const struct arch *arch = callee->probed->arch;
	uint64_t before = address - arch->instruction_alignment;
	if (arch->instruction_sizes_vary || flow_jumps_between(callee->flow, before, address))
		return 0;
	struct instruction instruction = code_decode(callee->probed, before);
	uint64_t results = UINT64_C(1) << arch->convention.results[0] |
			   UINT64_C(1) << arch->convention.results[1];
	return instruction.releases_frame && !(instruction.effects.writes & results)
		       ? instruction.effects.sp_change
		       : 0;
}

/* The address of a return that no probe can see; or 0. */
static uint64_t hidden_return(const struct callee *callee)
{
	vec_each (transfer, &callee->flow->transfers) {
		if (transfer->kind != TRANSFER_RETURN)
			continue;
		if (transfer->is_conditional
			    ? code_decode(callee->probed, transfer->address).test.kind ==
				      TEST_UNKNOWN
			    : !transfer->takes_probe && !release_before(callee, transfer->address))
			return transfer->address;
	}
	return 0;
}

static void add_return(struct exit_search *search, const struct callee *callee,
		       const struct transfer *transfer, enum call_point_kind kind)
{
	struct probe_binary *probed = callee->probed;
	struct arena *arena = search->maker.arena;
	struct call_point point = point_at(kind, probed, transfer->address, search->on_leaving);
	if (transfer->is_conditional) {
		struct instruction instruction = code_decode(probed, transfer->address);
		point.guard = branch_test_term(arena, &instruction.test);
	} else if (!transfer->takes_probe) {
		point.address -= probed->arch->instruction_alignment;
		point.frame = frame_as_at_entry(&search->maker,
						-release_before(callee, transfer->address));
		point.frame.return_address =
			frame_by_rule(&search->maker, probed, point.address).return_address;
	}
	vec_push(search->out, point);
}

/* False if its exits cannot all be had. */
static bool follow_address(struct exit_search *search, struct probe_binary *probed,
			   uint64_t address)
{
	struct callee callee = { probed, flow_find(probed, address, NULL) };
	vec_each (known, &search->callees) {
		if (known->flow == callee.flow)
			return true;
	}
	if (!callee.flow || callee.flow->doubt || hidden_return(&callee) ||
	    search->callees.count > MAX_TAIL_TARGETS)
		return false;
	vec_push(&search->callees, callee);
	return true;
}

/* A resolver that calls others may return anything, such as a function of the vDSO. */
static bool follow_ifunc(struct exit_search *search, struct probe_binary *probed, uint64_t resolver)
{
	AUTO(numbers) choices = { 0 };
	struct code_part part;
	const struct flow *flow = flow_find(probed, resolver, NULL);
	if (flow && flow->writes != ALL_REGISTERS && code_part_at(probed, resolver, &part))
		code_ifunc_choices(probed, resolver, part.end - resolver, &choices);
	size_t before = search->callees.count;
	bool is_followed = choices.count;
	vec_each (choice, &choices)
		is_followed = is_followed && follow_address(search, probed, *choice);
	search->callees.count = is_followed ? search->callees.count : before;
	return is_followed;
}

static bool is_ifunc(struct probe_binary *probed, uint64_t address)
{
	const struct symbols *symbols = probe_binary_symbols(probed);
	for (size_t i = PARTITION_POINT(at, symbols->count, symbols->at[at].address < address);
	     i < symbols->count && symbols->at[i].address == address; i++) {
		if (symbols->at[i].kind == SYMBOL_IFUNC)
			return true;
	}
	return false;
}

/* As the dynamic linker does, takes the first file that has the name; but all of its versions. */
static bool follow_name(struct exit_search *search, struct probe_binary *from, const char *name)
{
	AUTO(numbers) addresses = { 0 };
	enum export_kind kind = EXPORT_NONE;
	struct probe_binary *probed = NULL;
	for (size_t i = 0; i < search->files->count && kind == EXPORT_NONE; i++) {
		if (error_tolerate(probe_binaries_get(search->binaries, search->files->at[i], NULL,
						      &probed)) &&
		    probed->arch == from->arch)
			kind = binary_find_export(probed->bin, name, &addresses);
	}
	/* A file that is known under two paths must not give each point twice. */
	if (kind == EXPORT_NONE || strcmp(probed->name, from->name) == 0)
		probed = from;
	if (kind == EXPORT_NONE)
		kind = binary_find_export(from->bin, name, &addresses);
	bool is_followed = kind == EXPORT_FUNCTION || kind == EXPORT_IFUNC;
	vec_each (address, &addresses)
		is_followed = is_followed && (is_ifunc(probed, *address)
						      ? follow_ifunc
						      : follow_address)(search, probed, *address);
	return is_followed;
}

static struct slot_content stub_content(struct probe_binary *probed, uint64_t address)
{
	struct section table = { 0 };
	struct plt_stub stub;
	binary_section_named(probed->bin, ".got.plt", &table);
	return probed->arch->plt.decode(binary_bytes_at(probed->bin, address), address,
					table.address, &stub)
		       ? binary_slot_content(probed->bin, stub.slot)
		       : (struct slot_content){ 0 };
}

static bool follow_jump(struct exit_search *search, struct probe_binary *probed,
			const struct transfer *jump)
{
	if (jump->kind == TRANSFER_UNKNOWN)
		return false;
	if (jump->kind == TRANSFER_BY_SLOT) {
		struct slot_content content = binary_slot_content(probed->bin, jump->target);
		if (content.resolver)
			return follow_ifunc(search, probed, content.resolver);
		return content.name
			       ? follow_name(search, probed, content.name)
			       : content.address && follow_address(search, probed, content.address);
	}
	const struct symbol *stub = symbols_at(probe_binary_symbols(probed), jump->target);
	if (!stub || stub->kind != SYMBOL_PLT)
		return follow_address(search, probed, jump->target);
	uint64_t resolver = stub_content(probed, stub->address).resolver;
	if (resolver)
		return follow_ifunc(search, probed, resolver);
	AUTO(arena) scratch = { 0 };
	return follow_name(search, probed,
			   arena_strndup(&scratch, stub->name, strcspn(stub->name, "@")));
}

/* Its return instruction leads to another context, whose frame may well be that of the call. */
static bool is_setcontext(const struct callee *callee)
{
	const struct symbol *symbol =
		symbols_at(probe_binary_symbols(callee->probed), callee->flow->start);
	const char *name = symbol ? symbol->name : "";
	return skip_prefix(&name, "setcontext") && (!*name || *name == '@');
}

/* On ppc64le a function has two starts, and its entry site is at the second. */
static bool leads_to_entry(const struct flow *flow, uint64_t entry, uint64_t target)
{
	return flow && target >= flow->start && target <= MAX(flow->start, entry);
}

static void add_exits(struct exit_search *search, struct callee callee, bool is_own)
{
	if (is_setcontext(&callee))
		return;
	vec_each (transfer, &callee.flow->transfers) {
		bool is_new = false;
		if (transfer->kind != TRANSFER_WITHIN && transfer->kind != TRANSFER_SWITCH)
			seen_points_insert(&search->seen,
					   hash_pair((uintptr_t)callee.probed, transfer->address),
					   &is_new);
		if (!is_new)
			continue;
		if (transfer->kind == TRANSFER_RETURN) {
			add_return(search, &callee, transfer,
				   is_own ? CALL_RETURN : CALL_TAIL_RETURN);
			continue;
		}
		bool is_followed = follow_jump(search, callee.probed, transfer);
		const struct callee *function = search->callees.at;
		struct call_point point =
			point_at(is_followed ? CALL_TAIL_JUMP : CALL_BLIND_JUMP, callee.probed,
				 transfer->address, search->on_leaving);
		point.reenters = !is_own && transfer->kind == TRANSFER_AWAY &&
				 callee.probed == function->probed &&
				 leads_to_entry(function->flow, search->entry, transfer->target);
		if (transfer->takes_probe && (is_own || !is_followed || point.reenters))
			vec_push(search->out, point);
	}
}

static struct error *check_function(const struct exit_search *search, const struct site *entry)
{
	const struct callee *function = &search->callees.at[0];
	struct probe_binary *probed = function->probed;
	struct arena *arena = search->maker.arena;
	if (search->maker.is_go && search->on_leaving.owner->kind == TERM_UNKNOWN)
		return error_new(
			ERR_UNSUPPORTED,
			"cannot follow the calls of %s: no register names a goroutine on %s",
			entry->name, probed->arch->name);
	if (search->maker.is_go && !code_go_table(probed)->count)
		return error_new(ERR_UNSUPPORTED,
				 "cannot follow the calls of %s: sonde cannot read its table of "
				 "functions, as it can those of Go 1.18 and later",
				 entry->name);
	const char *reason = NULL;
	if (!function->flow)
		reason = "neither a symbol nor call frame information says where it ends";
	else if (function->flow->doubt)
		reason = arena_printf(arena, "what is at %s may not be code",
				      code_spelling(probed, arena, function->flow->doubt));
	else if (hidden_return(function))
		reason = arena_printf(arena, "the one at %s cannot be probed",
				      code_spelling(probed, arena, hidden_return(function)));
	if (!reason)
		return NULL;
	struct error *err = error_new(ERR_UNSUPPORTED, "cannot find the returns of %s: %s",
				      entry->name, reason);
	return search->maker.is_go ? err : error_hint(err, KERNEL_WAY_HINT);
}

struct error *call_exits_find(struct probe_binaries *binaries, const struct strings *files,
			      struct probe_binary *probed, struct arena *arena,
			      const struct site *entry, struct call_points *out)
{
	AUTO(exit_search) search = { binaries, files, frame_maker_for(probed, arena, entry),
				     .entry = entry->address, .out = out };
	search.on_leaving = frame_as_at_entry(&search.maker, 0);
	/* A PLT stub is all one tail call. */
	if (entry->symbol && entry->symbol->kind == SYMBOL_PLT) {
		struct transfer jump = { TRANSFER_AWAY, .target = entry->address };
		if (!follow_jump(&search, probed, &jump))
			vec_push(out, point_at(CALL_BLIND_JUMP, probed, entry->address,
					       search.on_leaving));
	} else {
		vec_push(&search.callees, (struct callee){ probed, flow_of_site(probed, entry) });
		TRY(check_function(&search, entry));
	}
	bool has_own = !entry->symbol || entry->symbol->kind != SYMBOL_PLT;
	for (size_t i = 0; i < search.callees.count; i++)
		add_exits(&search, search.callees.at[i], has_own && !i);
	return NULL;
}

/* The first instruction from `address` on that takes a probe, and that is sure to follow with the
 * same stack pointer; or 0. */
static uint64_t next_probeable(struct probe_binary *probed, uint64_t address)
{
	for (int i = 0; i < MAX_SKIPPED; i++) {
		struct instruction instruction = code_decode(probed, address);
		if (instruction.size && instruction.probing != PROBING_REFUSED)
			return address;
		if (!instruction.size || instruction.flow != FLOW_NEXT ||
		    instruction.effects.sp_change)
			break;
		address += instruction.size;
	}
	return 0;
}

void call_loops_find(struct probe_binary *probed, struct arena *arena, const struct site *entry,
		     struct call_points *out)
{
	/* A jump to an inlined copy's entry may as well be its caller's loop. */
	const struct flow *flow = entry->scope.at_entry && !site_is_inlined(entry)
					  ? flow_of_site(probed, entry)
					  : NULL;
	if (!flow || flow->doubt)
		return;
	struct frame_maker maker = frame_maker_for(probed, arena, entry);
	uint64_t check_end = maker.is_go ? go_stack_check_end(probed, entry->address) : 0;
	uint64_t first = check_end && check_end <= entry->address ? check_end : flow->start;
	vec_each (jump, &flow->transfers) {
		bool is_before = jump->address >= flow->start && jump->address < entry->address;
		if (jump->kind != TRANSFER_WITHIN || !jump->takes_probe || is_before ||
		    jump->target < first || jump->target > entry->address)
			continue;
		/* A jump changes no register, so the frame is known as it is at the target. */
		struct call_frame frame =
			jump->target == entry->address ? call_frame_at(probed, arena, entry)
			: jump->target == flow->start  ? frame_as_at_entry(&maker, 0)
						      : frame_by_rule(&maker, probed, jump->target);
		uint64_t end =
			jump->is_conditional
				? next_probeable(probed,
						 jump->address +
							 code_decode(probed, jump->address).size)
				: 0;
		if (jump->is_conditional && !end)
			continue;
		vec_push(out, point_at(CALL_LOOP, probed, jump->address, frame));
		if (end)
			vec_push(out, point_at(CALL_LOOP_END, probed, end, frame));
	}
}

/* An address that was read from a stack may be anything, and a probe must not corrupt code. */
static bool follows_call(struct probe_binary *probed, uint64_t return_address)
{
	struct code_part part;
	if (!code_part_at(probed, return_address - 1, &part) || return_address == part.end)
		return false;
	const struct flow *flow = flow_find(probed, part.start, NULL);
	if (!flow || flow->doubt)
		return false;
	/* Start at the nearest address that is known to be code. */
	size_t after =
		PARTITION_POINT(i, flow->targets.count, flow->targets.at[i] < return_address);
	uint64_t at = after ? MAX(part.start, flow->targets.at[after - 1]) : part.start;
	struct instruction instruction = { .size = 1 };
	for (; at < return_address && instruction.size; at += instruction.size)
		instruction = code_decode(probed, at);
	return at == return_address && instruction.flow == FLOW_CALL;
}

struct error *call_resume_point(struct probe_binary *probed, struct arena *arena,
				uint64_t return_address, struct call_point *out)
{
	const char *name = code_spelling(probed, arena, return_address);
	if (!follows_call(probed, return_address))
		return error_new(ERR_UNSUPPORTED, "no call is known to return to %s", name);
	struct instruction instruction = code_decode(probed, return_address);
	uint64_t address = return_address;
	/* The result must still be there. */
	for (int i = 0; i < MAX_SKIPPED && instruction.probing == PROBING_REFUSED &&
			!instruction.effects.writes && !instruction.effects.stores;
	     i++) {
		address += instruction.size;
		instruction = code_decode(probed, address);
	}
	if (!instruction.size || instruction.probing == PROBING_REFUSED)
		return error_new(ERR_UNSUPPORTED, "the kernel cannot probe the instruction at %s",
				 name);
	if (instruction_breaks_shadow_stack(&instruction))
		return error_new(ERR_UNSUPPORTED,
				 "a probe on the call at %s could break a shadow stack", name);
	struct site caller = { .address = address,
			       .symbol = symbols_at(probe_binary_symbols(probed), address) };
	struct frame_maker maker = frame_maker_for(probed, arena, &caller);
	struct call_frame frame = frame_as_at_entry(
		&maker, probed->arch->link == ARCH_NO_REG ? probed->arch->word_size : 0);
	frame.return_address = term_address(arena, return_address);
	*out = point_at(CALL_RESUME, probed, address, frame);
	return NULL;
}

static bool is_export_at(struct probe_binary *probed, const char *name, uint64_t address)
{
	AUTO(numbers) addresses = { 0 };
	return binary_find_export(probed->bin, name, &addresses) == EXPORT_FUNCTION &&
	       numbers_contain(&addresses, address);
}

/* The stubs and slots of `caller` that go by a name of the function at `start`. */
static void add_ways_in(struct probe_binary *caller, struct probe_binary *probed, uint64_t start,
			struct numbers *out)
{
	AUTO(arena) scratch = { 0 };
	vec_each (slot, binary_linked_slots(caller->bin)) {
		if (slot->symbol.name && is_export_at(probed, slot->symbol.name, start))
			vec_push(out, slot->address);
	}
	const struct symbols *symbols = probe_binary_symbols(caller);
	for (size_t i = 0; out->count && i < symbols->count; i++) {
		const struct symbol *stub = &symbols->at[i];
		if (stub->kind == SYMBOL_PLT &&
		    is_export_at(probed,
				 arena_strndup(&scratch, stub->name, strcspn(stub->name, "@")),
				 start))
			vec_push(out, stub->address);
	}
}

/* A function that jumps to one of `targets` passes its own caller on, and so joins them. */
static void find_returns(struct probe_binary *caller, struct numbers *targets, struct numbers *out)
{
	struct branch_search search = branch_search_in(caller);
	search.with_near_jumps = true;
	for (struct far_branch branch; branch_search_next(&search, &branch);) {
		struct code_part part;
		if (!numbers_contain(targets, branch.target))
			continue;
		if (branch.is_call)
			vec_push(out, branch.end);
		else if (targets->count < MAX_KNOWN_CALLERS &&
			 code_part_at(caller, branch.end - 1, &part) &&
			 !numbers_contain(targets, part.start))
			vec_push(targets, part.start);
	}
}

void call_resume_points_find(struct probe_binary *caller, struct probe_binary *probed,
			     struct arena *arena, const struct site *entry, struct call_points *out)
{
	AUTO(numbers) targets = { 0 };
	AUTO(numbers) returns = { 0 };
	const struct symbol *symbol = entry->symbol;
	uint64_t start = symbol ? symbol->address : entry->address;
	add_ways_in(caller, probed, start, &targets);
	if (caller == probed) {
		vec_push(&targets, start);
		vec_push(&targets, start + (symbol ? symbol->local_entry : 0));
	}
	for (size_t round = 0, known = 0; round < MAX_CALLER_ROUNDS && known < targets.count;
	     round++) {
		known = targets.count;
		returns.count = 0;
		find_returns(caller, &targets, &returns);
	}
	for (size_t i = 0; i < returns.count && returns.count <= MAX_KNOWN_CALLERS; i++) {
		struct call_point point;
		if (error_tolerate(call_resume_point(caller, arena, returns.at[i], &point)))
			vec_push(out, point);
	}
}
