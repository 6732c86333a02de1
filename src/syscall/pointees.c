#include "syscall/pointees.h"

#include <sys/wait.h>

#include "base/cursor.h"
#include "base/words.h"
#include "syscall/copies.h"
#include "syscall/socket_address.h"

#define UNREADABLE "at a bad address, or in a page that was not in memory"
#define NOT_COPIED "lost, or past the most that one call can carry"
#define OVERWRITTEN "in a page that was not in memory before the kernel wrote to it"
#define NOTHING_THERE "nothing was passed or returned there"

#define SIGNAL_COUNT 64

struct pointee_reader {
	const struct copied_call *call;
	struct arena *arena;
	bool of_entry; /* else it reads what was there at the return */
	const char *why_not; /* of the latest that was not found */
};

static struct value unavailable(const char *reason)
{
	return (struct value){ VALUE_UNAVAILABLE, .text = string_bytes(reason) };
}

static struct value named(const char *name, struct value value)
{
	value.name = name;
	return value;
}

static struct value value_of_items(enum value_kind kind, struct values items)
{
	return (struct value){ kind, .items = items.at, .count = items.count };
}

static uint64_t argument_of(const struct copied_call *call, size_t index)
{
	return index < call->argument_count ? call->arguments[index].number : 0;
}

static bool passes_test(const struct copied_call *call, struct argument_test test)
{
	return (argument_of(call, test.argument) & test.mask) == test.value;
}

/* Whether the kernel may have put anything in these bytes during the call. */
static bool may_be_written(const struct copied_call *call, uint64_t address, uint64_t size)
{
	vec_each (each, call->rules) {
		const struct pointer_rule *rule = *each;
		uint64_t start = argument_of(call, rule->argument), count = 1;
		if (rule->count.source == COUNT_PAIR)
			count = 2;
		else if (rule->count.source == COUNT_POINTED_AT)
			count = layout_most_items(rule->layout, call->limits);
		else if (rule->count.source != COUNT_SINGLE)
			count = MIN(argument_of(call, rule->count.argument), UINT32_MAX);
		if (rule->moment != ON_ENTRY && start && passes_test(call, rule->only_if) &&
		    (address - start < count * rule->layout->size || start - address < size))
			return true;
	}
	return false;
}

/* With `size` 0, it looks for a string. The result is empty if there is none. */
static struct bytes find_copy(struct pointee_reader *reader, uint64_t address, uint64_t size)
{
	reader->why_not = address ? NOT_COPIED : UNREADABLE;
	struct cursor c = cursor_over(reader->call->pieces, false);
	for (const uint8_t *at; (at = cursor_take(&c, 1, sizeof(struct copy_piece)));) {
		struct copy_piece piece;
		memcpy(&piece, at, sizeof piece);
		const uint8_t *bytes = cursor_take(&c, ROUND_UP((uint64_t)piece.size, 8), 1);
		uint64_t offset = address - piece.address;
		if (!bytes || (piece.moment != COPIED_ON_RETURN) != reader->of_entry ||
		    piece.is_string != !size)
			continue;
		if (!piece.size && !offset)
			reader->why_not = UNREADABLE;
		if (!piece.size ||
		    (size ? offset >= piece.size || size > piece.size - offset : offset != 0))
			continue;
		struct bytes found = { bytes + offset, size ?: piece.size };
		if (piece.moment != COPIED_LATE ||
		    !may_be_written(reader->call, address, found.size))
			return found;
		reader->why_not = OVERWRITTEN;
	}
	return (struct bytes){ 0 };
}

static bool read_copy(struct pointee_reader *reader, uint64_t address, size_t size, void *out)
{
	struct bytes bytes = find_copy(reader, address, size);
	if (bytes.size)
		memcpy(out, bytes.at, size);
	return bytes.size;
}

static bool read_entry_copy(struct pointee_reader *reader, uint64_t address, size_t size, void *out)
{
	struct pointee_reader earlier = { reader->call, .of_entry = true };
	bool is_found = read_copy(&earlier, address, size, out);
	reader->why_not = earlier.why_not;
	return is_found;
}

static struct value number_value(struct arena *arena, enum value_kind kind, uint64_t number,
				 const struct name_set *names)
{
	AUTO(text) spelling = { 0 };
	struct value value = { kind, .number = number };
	if (names && name_set_spell(names, number, &spelling)) {
		value.kind = VALUE_ENUM;
		value.text = string_bytes(arena_strdup(arena, text_string(&spelling)));
	}
	return value;
}

static struct value signal_set_value(const struct pointee_reader *reader, uint64_t set)
{
	bool is_inverted = reader->call->is_brief && __builtin_popcountll(set) > SIGNAL_COUNT / 2;
	struct values signals = { 0 };
	for (uint64_t left = is_inverted ? ~set : set; left; left &= left - 1)
		vec_push_in(reader->arena, &signals,
			    number_value(reader->arena, VALUE_SIGNED,
					 (uint64_t)__builtin_ctzll(left) + 1, &signal_names));
	struct value list = value_of_items(VALUE_LIST, signals);
	if (!is_inverted)
		return list;
	list.name = "all_but";
	return (struct value){ VALUE_RECORD, .items = ARENA_COPY(reader->arena, &list, 1),
			       .count = 1 };
}

static struct value wait_status_value(struct arena *arena, int status)
{
	struct value yes = { VALUE_BOOL, .number = true };
	struct value parts[] = { named("continued", yes), named("core_dumped", yes) };
	int signal = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
	if (WIFEXITED(status))
		*parts = (struct value){ VALUE_SIGNED, "exited",
					 .number = (uint64_t)WEXITSTATUS(status) };
	else if (!WIFCONTINUED(status))
		*parts = named(WIFSTOPPED(status) ? "stopped" : "killed",
			       number_value(arena, VALUE_SIGNED, (uint64_t)signal, &signal_names));
	size_t count = WIFSIGNALED(status) && WCOREDUMP(status) ? 2 : 1;
	return (struct value){ VALUE_RECORD, .items = ARENA_COPY(arena, parts, count),
			       .count = count };
}

/* Of a layout that has no pointers to follow. */
static struct value plain_value(const struct pointee_reader *reader, const struct layout *layout,
				const uint8_t *at)
{
	if (layout->kind == LAYOUT_STRUCT) {
		struct values members = { 0 };
		size_t most = reader->call->is_brief ? layout->brief_count : 0;
		const struct layout_member *member = layout->members;
		for (; member->name && (!most || members.count < most); member++)
			vec_push_in(reader->arena, &members,
				    named(member->name, plain_value(reader, member->layout,
								    at + member->offset)));
		struct value record = value_of_items(VALUE_RECORD, members);
		record.is_cut = member->name != NULL;
		return record;
	}
	if (layout->kind == LAYOUT_CHARS)
		return (struct value){ VALUE_TEXT,
				       .text = { at, strnlen((const char *)at, layout->size) } };
	struct cursor c = cursor_over((struct bytes){ at, layout->size }, false);
	uint64_t number = cursor_unsigned(&c, layout->size);
	unsigned unused = 64 - 8u * layout->size;
	switch (layout->kind) {
	case LAYOUT_SIGNALS:
		return signal_set_value(reader, number);
	case LAYOUT_WAIT_STATUS:
		return wait_status_value(reader->arena, (int)number);
	case LAYOUT_SIGNED:
		return (struct value){ VALUE_SIGNED,
				       .number =
					       (uint64_t)((int64_t)(number << unused) >> unused) };
	default:
		return number_value(reader->arena,
				    layout->kind == LAYOUT_HEX ? VALUE_HEX : VALUE_UNSIGNED, number,
				    layout->names);
	}
}

static struct value string_value(struct pointee_reader *reader, uint64_t address)
{
	struct bytes bytes = find_copy(reader, address, 0);
	if (!bytes.size)
		return unavailable(reader->why_not);
	return (struct value){ VALUE_TEXT,
			       .text = { bytes.at, MIN(bytes.size - 1, MOST_STRING_BYTES) },
			       .is_cut = bytes.size - 1 > MOST_STRING_BYTES };
}

static struct value strings_value(struct pointee_reader *reader, uint64_t address)
{
	struct values strings = { 0 };
	uint64_t pointer = 1;
	while (read_copy(reader, address + strings.count * sizeof pointer, sizeof pointer,
			 &pointer) &&
	       pointer && strings.count < reader->call->limits.list_items)
		vec_push_in(reader->arena, &strings, string_value(reader, pointer));
	if (pointer && !strings.count)
		return unavailable(reader->why_not);
	struct value list = value_of_items(VALUE_LIST, strings);
	list.is_cut = pointer != 0;
	return list;
}

/* There are `size` bytes, of which the program had room for some. */
static struct value bytes_value(struct pointee_reader *reader, const struct layout *layout,
				uint64_t address, uint64_t size, uint64_t room)
{
	uint64_t kept = MIN(MIN(size, room), layout_most_items(layout, reader->call->limits));
	struct bytes bytes = kept ? find_copy(reader, address, kept) : string_bytes("");
	if (bytes.size != kept)
		return unavailable(reader->why_not);
	if (layout->kind == LAYOUT_SOCKET_ADDRESS)
		return socket_address_value(reader->arena, bytes, kept < size);
	if (layout->kind == LAYOUT_SOCKET_OPTION)
		return plain_value(reader, &layout_int, bytes.at);
	if (layout->kind == LAYOUT_TEXT && kept && !bytes.at[kept - 1])
		bytes.size--;
	return (struct value){ VALUE_TEXT, .text = bytes, .is_cut = kept < size };
}

static struct value fds_value(struct pointee_reader *reader, uint64_t address, uint64_t count)
{
	struct copy_limits limits = reader->call->limits;
	uint64_t kept = MIN(count, layout_most_items(&layout_fd_set, limits)), word = 0;
	struct values fds = { 0 };
	bool is_cut = kept < count;
	for (uint64_t fd = 0; fd < kept; fd++) {
		if (fd % 64 == 0 && !read_copy(reader, address + fd / 8, sizeof word, &word))
			return unavailable(reader->why_not);
		bool is_set = word >> fd % 64 & 1;
		is_cut |= is_set && fds.count == limits.list_items;
		if (is_set && fds.count < limits.list_items)
			vec_push_in(reader->arena, &fds,
				    (struct value){ VALUE_SIGNED, .number = fd });
	}
	struct value list = value_of_items(VALUE_LIST, fds);
	list.is_cut = is_cut;
	return list;
}

static struct value fd_set_value(struct pointee_reader *reader, uint64_t address, uint64_t count)
{
	struct pointee_reader earlier = { reader->call, reader->arena, .of_entry = true };
	struct values sets = { 0 };
	vec_push_in(reader->arena, &sets, named("asked", fds_value(&earlier, address, count)));
	if (!reader->of_entry)
		vec_push_in(reader->arena, &sets,
			    named("ready", fds_value(reader, address, count)));
	return value_of_items(VALUE_RECORD, sets);
}

static struct value list_value(struct pointee_reader *reader, const struct layout *layout,
			       uint64_t address, uint64_t count, uint64_t data_size);

static struct value iovec_value(struct pointee_reader *reader, struct bytes bytes,
				uint64_t *data_left)
{
	struct iovec iovec;
	memcpy(&iovec, bytes.at, sizeof iovec);
	uint64_t base = (uintptr_t)iovec.iov_base, size = MIN(iovec.iov_len, *data_left);
	*data_left -= size;
	struct value members[] = {
		named("iov_base", reader->call->limits.data_bytes
					  ? bytes_value(reader, &layout_data, base, size, size)
					  : (struct value){ VALUE_HEX, .number = base }),
		{ VALUE_UNSIGNED, "iov_len", .number = iovec.iov_len },
	};
	return (struct value){ VALUE_RECORD,
			       .items = ARENA_COPY(reader->arena, members, COUNT(members)),
			       .count = COUNT(members) };
}

/* The kernel returns the length of the whole name, even if there was no room for it. */
static struct value message_name_value(struct pointee_reader *reader, uint64_t address,
				       const struct msghdr *header)
{
	struct msghdr given;
	if (!read_entry_copy(reader, address, sizeof given, &given))
		return unavailable(reader->why_not);
	return bytes_value(reader, &layout_socket_address, (uintptr_t)header->msg_name,
			   header->msg_namelen, given.msg_namelen);
}

static struct value message_value(struct pointee_reader *reader, uint64_t address,
				  struct bytes bytes, uint64_t data_size)
{
	struct arena *arena = reader->arena;
	struct mmsghdr message = { 0 };
	const struct msghdr *header = memcpy(&message, bytes.at, bytes.size);
	bool has_length = bytes.size == sizeof message && !reader->of_entry;
	struct values members = { 0 };
	if (header->msg_name && header->msg_namelen)
		vec_push_in(arena, &members,
			    named("msg_name", message_name_value(reader, address, header)));
	vec_push_in(arena, &members,
		    named("msg_iov", list_value(reader, &layout_iovec, (uintptr_t)header->msg_iov,
						header->msg_iovlen,
						has_length ? message.msg_len : data_size)));
	vec_push_in(arena, &members,
		    (struct value){ VALUE_UNSIGNED, "msg_controllen",
				    .number = header->msg_controllen });
	if (!reader->of_entry)
		vec_push_in(arena, &members,
			    named("msg_flags",
				  number_value(arena, VALUE_UNSIGNED, (uint32_t)header->msg_flags,
					       &message_flag_names)));
	if (has_length)
		vec_push_in(arena, &members,
			    (struct value){ VALUE_UNSIGNED, "msg_len", .number = message.msg_len });
	return value_of_items(VALUE_RECORD, members);
}

/* False if it was not copied. */
static bool read_item(struct pointee_reader *reader, const struct layout *layout, uint64_t address,
		      uint64_t *data_left, struct value *out)
{
	struct bytes bytes = find_copy(reader, address, layout->size);
	if (!bytes.size)
		*out = unavailable(reader->why_not);
	else if (layout->kind == LAYOUT_IOVEC)
		*out = iovec_value(reader, bytes, data_left);
	else if (layout->kind == LAYOUT_MESSAGE)
		*out = message_value(reader, address, bytes, *data_left);
	else
		*out = plain_value(reader, layout, bytes.at);
	return bytes.size;
}

static struct value list_value(struct pointee_reader *reader, const struct layout *layout,
			       uint64_t address, uint64_t count, uint64_t data_size)
{
	struct values items = { 0 };
	struct value item = { 0 };
	while (items.count < MIN(count, layout_most_items(layout, reader->call->limits)) &&
	       read_item(reader, layout, address + items.count * layout->size, &data_size, &item))
		vec_push_in(reader->arena, &items, item);
	if (count && !items.count)
		return item;
	struct value list = value_of_items(VALUE_LIST, items);
	list.is_cut = items.count < count;
	return list;
}

static bool applies(const struct copied_call *call, const struct pointer_rule *rule)
{
	if (rule->layout->kind == LAYOUT_HIDDEN || !argument_of(call, rule->argument))
		return false;
	if (pointer_rule_is_of_entry(rule) || !call->result)
		return pointer_rule_is_of_entry(rule);
	int64_t result = (int64_t)call->result->number;
	if (rule->moment == ON_INTERRUPTION)
		return result == -ERESTART_RESTARTBLOCK;
	return result >= (rule->moment == ON_POSITIVE_RESULT);
}

struct extent {
	int64_t count; /* negative if the call has nothing there */
	int64_t room;
};

/* False if it is not known. */
static bool find_extent(struct pointee_reader *reader, struct item_count count, struct extent *out)
{
	uint64_t argument = argument_of(reader->call, count.argument);
	*out = (struct extent){ (int64_t)argument, INT64_MAX };
	if (count.source == COUNT_SINGLE || count.source == COUNT_PAIR) {
		out->count = count.source == COUNT_PAIR ? 2 : 1;
	} else if (count.source == COUNT_RESULT) {
		/* Without room, some calls tell how much they would need. */
		uint64_t result = reader->call->result->number;
		out->count = result && !argument ? -1 : (int64_t)MIN(result, argument);
	} else if (count.source == COUNT_POINTED_AT) {
		int32_t room, length;
		if (!read_entry_copy(reader, argument, sizeof room, &room) ||
		    !read_copy(reader, argument, sizeof length, &length))
			return false;
		*out = (struct extent){ length, room };
	}
	return true;
}

static bool is_worth_showing(const struct layout *layout, struct extent extent)
{
	int64_t count = MIN(extent.count, extent.room);
	if (layout->kind == LAYOUT_SOCKET_OPTION)
		return count == sizeof(int);
	return count >= (layout->kind == LAYOUT_SOCKET_ADDRESS);
}

/* False if there is nothing to show. */
static bool read_rule(struct pointee_reader *reader, const struct pointer_rule *rule,
		      struct value *out)
{
	const struct layout *layout = rule->layout;
	uint64_t address = argument_of(reader->call, rule->argument);
	uint64_t data_size = reader->of_entry ? UINT64_MAX : reader->call->result->number;
	struct extent extent;
	bool is_known = find_extent(reader, rule->count, &extent);
	uint64_t count = (uint64_t)extent.count;
	if (!is_known)
		*out = unavailable(reader->why_not);
	else if (!is_worth_showing(layout, extent))
		return false;
	else if (layout->kind == LAYOUT_STRING)
		*out = string_value(reader, address);
	else if (layout->kind == LAYOUT_STRINGS)
		*out = strings_value(reader, address);
	else if (layout->kind == LAYOUT_FD_SET)
		*out = fd_set_value(reader, address, count);
	else if (layout->kind >= LAYOUT_DATA)
		*out = bytes_value(reader, layout, address, count, (uint64_t)extent.room);
	else if (rule->count.source == COUNT_SINGLE)
		read_item(reader, layout, address, &data_size, out);
	else
		*out = list_value(reader, layout, address, count, data_size);
	return true;
}

void pointees_read(const struct copied_call *call, struct arena *arena, struct pointee *out)
{
	vec_each (each, call->rules) {
		const struct pointer_rule *rule = *each;
		if (rule->argument >= call->argument_count || !passes_test(call, rule->only_if))
			continue;
		struct pointee *pointee = &out[rule->argument];
		struct pointee_reader reader = { call, arena, pointer_rule_is_of_entry(rule) };
		struct value value;
		if (applies(call, rule) && read_rule(&reader, rule, &value))
			*pointee = (struct pointee){ reader.of_entry ? POINTEE_GIVEN
								     : POINTEE_RETURNED,
						     value };
		else if (pointee->state == POINTEE_UNKNOWN)
			*pointee = (struct pointee){ POINTEE_EMPTY, unavailable(NOTHING_THERE) };
		pointee->value.name = call->arguments[rule->argument].name;
	}
}
