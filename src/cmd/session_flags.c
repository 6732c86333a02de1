#include "cmd/session_flags.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/words.h"
#include "kernel/sampling.h"
#include "kernel/system_files.h"

#define MAX_RING_SIZE (UINT64_C(1) << 30)

static struct error *add_ids(const struct given_flag *given, struct numbers *out)
{
	size_t before = out->count;
	TRY(flag_ids(given, out));
	/* An empty list would leave the whole system as the target. */
	return out->count > before ? NULL : flag_number(given, 1, INT32_MAX, &(uint64_t){ 0 });
}

/* Ids may stand apart by white space too, as pidof prints them. A name may have spaces in it. */
static struct error *add_processes(struct session *session, const struct given_flag *given)
{
	struct target *target = &session->options.target;
	AUTO(strings) parts = { 0 };
	string_split(&session->arena, given->value, ",", &parts);
	if (!parts.count)
		return add_ids(given, &target->pids);
	vec_each (part, &parts) {
		bool is_name = (*part)[strspn(*part, "0123456789 \t\r\n+-")] &&
			       !string_to_unsigned(*part, &(uint64_t){ 0 });
		if (is_name)
			vec_push(&target->names, *part);
		else
			TRY(add_ids(&(struct given_flag){ given->id, given->flag, *part },
				    &target->pids));
	}
	return NULL;
}

static struct error *set_ring_pages(const struct given_flag *given, size_t *out)
{
	uint64_t page = (uint64_t)getpagesize(), pages;
	if (strpbrk(given->value, "BKMGbkmg") && !strchr(given->value, 'x')) {
		TRY(flag_size(given, &pages));
		if (!pages || pages > MAX_RING_SIZE)
			return error_new(ERR_USAGE, "a ring buffer has from one page to 1G");
		pages = ROUND_UP(pages, page) / page;
	} else {
		TRY(flag_number(given, 1, MAX_RING_SIZE / page, &pages));
	}
	for (*out = 1; *out < pages;)
		*out *= 2;
	if (*out != pages)
		log_notice("rounding mmap pages size to %" PRIu64 "K (%zu pages)",
			   *out * page >> 10, *out);
	return NULL;
}

static struct error *sampling_flag(struct live_options *options, const struct given_flag *given)
{
	uint64_t number;
	switch (given->id) {
	case 'F':
		if (strcmp(given->value, "max") != 0)
			return flag_number(given, 1, UINT32_MAX, &options->frequency);
		options->frequency = sampling_max_frequency();
		return NULL;
	case 'c':
		return flag_number(given, 1, INT64_MAX, &options->period);
	case 'm':
		return set_ring_pages(given, &options->ring_pages);
	case 'g':
		if (options->stack.mode == STACK_DEFAULT)
			options->stack.mode = STACK_TRUE;
		return NULL;
	case FLAG_CALL_GRAPH:
		return stack_request_parse(given->value, &options->stack);
	case FLAG_MAX_STACK:
		TRY(flag_number(given, 1, UINT16_MAX, &number));
		options->stack.max_stack = (uint16_t)number;
		return NULL;
	default:
		return NULL;
	}
}

struct error *session_flag(struct session *session, const struct given_flag *given)
{
	struct target *target = &session->options.target;
	switch (given->id) {
	case 'a':
		target->system_wide = true;
		return NULL;
	case 'C':
		if (number_list_parse(given->value, CPU_NUMBER_MAX, &target->cpus))
			return NULL;
		return error_new(ERR_USAGE, "-C takes a list of CPUs such as 0,2-3, not '%s'",
				 given->value);
	case 'p':
		return add_processes(session, given);
	case FLAG_DESCENDANTS:
		target->with_descendants = true;
		return NULL;
	case FLAG_WAIT:
		target->waits = true;
		return NULL;
	case 't':
		return add_ids(given, &target->tids);
	case 'u':
		target->user = given->value;
		return NULL;
	case FLAG_NO_INHERIT:
		target->no_inherit = true;
		return NULL;
	case 'e':
		return session_add_events(session, given->value);
	case FLAG_FILTER:
		return session_add_filter(session, given->value);
	case 'G':
		return session_add_cgroups(session, given->value);
	case FLAG_INTERPRETER_FRAMES:
		session->shows_interpreter = true;
		return NULL;
	case FLAG_ALL_USER:
		session->all_user = true;
		return NULL;
	case FLAG_ALL_KERNEL:
		session->all_kernel = true;
		return NULL;
	default:
		return sampling_flag(&session->options, given);
	}
}

struct error *session_failure(struct invocation *call, struct error *err)
{
	if (err && err->kind != ERR_USAGE && err->kind != ERR_CLOSED_PIPE)
		call->status = ERR_FAILED;
	return err;
}
