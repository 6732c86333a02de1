#include "syscall/socket_address.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/un.h>

#include "base/words.h"
#include "syscall/names.h"

union any_address {
	sa_family_t family;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_nl netlink;
};

static struct value number_member(const char *name, uint64_t number)
{
	return (struct value){ VALUE_UNSIGNED, name, .number = number };
}

static struct value host_member(struct arena *arena, const union any_address *address)
{
	char *text = ARENA_ARRAY(arena, char, INET6_ADDRSTRLEN);
	if (address->family == AF_INET)
		inet_ntop(AF_INET, &address->v4.sin_addr, text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, &address->v6.sin6_addr, text, INET6_ADDRSTRLEN);
	return (struct value){ VALUE_TEXT, "addr", .text = string_bytes(text) };
}

/* A name that starts with a NUL is not a file's, and all its bytes count. */
static struct value local_member(struct bytes name, bool is_cut)
{
	size_t size = strnlen((const char *)name.at, name.size);
	if (!size)
		return (struct value){ VALUE_TEXT, "abstract", is_cut,
				       .text = { name.at + 1, name.size - 1 } };
	return (struct value){ VALUE_TEXT, "path", is_cut && size == name.size,
			       .text = { name.at, size } };
}

struct value socket_address_value(struct arena *arena, struct bytes bytes, bool is_cut)
{
	union any_address address = { .v6 = { 0 } };
	size_t start = sizeof address.family;
	if (bytes.size < start)
		return (struct value){ VALUE_RECORD, .is_cut = true };
	memcpy(&address, bytes.at, MIN(bytes.size, sizeof address));
	struct values members = { 0 };
	AUTO(text) name = { 0 };
	vec_push_in(arena, &members, number_member("family", address.family));
	if (name_set_spell(&family_names, address.family, &name)) {
		members.at->kind = VALUE_ENUM;
		members.at->text = string_bytes(arena_strdup(arena, text_string(&name)));
	}
	bool is_v6 = address.family == AF_INET6 &&
		     bytes.size >= offsetof(struct sockaddr_in6, sin6_scope_id);
	if (is_v6 ||
	    (address.family == AF_INET && bytes.size >= offsetof(struct sockaddr_in, sin_zero))) {
		vec_push_in(arena, &members, host_member(arena, &address));
		vec_push_in(arena, &members, number_member("port", ntohs(address.v4.sin_port)));
		if (is_v6 && bytes.size >= sizeof address.v6 && address.v6.sin6_scope_id)
			vec_push_in(arena, &members,
				    number_member("scope_id", address.v6.sin6_scope_id));
	} else if (address.family == AF_LOCAL && bytes.size > start) {
		vec_push_in(arena, &members,
			    local_member((struct bytes){ bytes.at + start, bytes.size - start },
					 is_cut));
	} else if (address.family == AF_NETLINK && bytes.size >= sizeof address.netlink) {
		vec_push_in(arena, &members, number_member("pid", address.netlink.nl_pid));
		vec_push_in(arena, &members, number_member("groups", address.netlink.nl_groups));
	}
	return (struct value){ VALUE_RECORD, .items = members.at, .count = members.count,
			       .is_cut = members.count == 1 && (is_cut || bytes.size > start) };
}
