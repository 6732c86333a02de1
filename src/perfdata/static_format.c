#include "perfdata/static_format.h"

#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/format.h"

/* Zeros follow the data up to the furthest that an offset and a checked length can reach. */
#define PADDED_SIZE ((2 + sizeof(uint64_t)) * (RECORD_MAX_SIZE + 1))
#define MAX_WIDTH_DIGITS 4
#define TRIAL_CPU_SECONDS 1
#define TRIAL_WALL_SECONDS 20

/* What the library does with a value. */
enum use { USE_ANY, USE_LENGTH, USE_DIVISOR };

struct check {
	const struct tracepoint_field *field;
	enum use use;
};

DEFINE_VEC(checks, struct check)

struct static_format {
	const struct tracepoint *tracepoint;
	struct tep_handle *library;
	struct trace_seq printed;
	struct checks checks;
	uint8_t *padded;
};

static bool suits(uint64_t value, enum use use, size_t longest)
{
	return use == USE_LENGTH ? value <= longest : use != USE_DIVISOR || (uint32_t)value != 0;
}

static bool vet(struct static_format *format, const struct tep_print_arg *arg, enum use use);

static bool vet_operation(struct static_format *format, const struct tep_print_arg_op *op,
			  enum use use)
{
	if (!op->op || use == USE_DIVISOR)
		return false;
	bool divides = !strcmp(op->op, "/") || !strcmp(op->op, "%");
	if (divides)
		return vet(format, op->left, use) && vet(format, op->right, USE_DIVISOR);
	if (!strcmp(op->op, "?"))
		return vet(format, op->left, USE_ANY) && vet(format, op->right, use);
	if (!strcmp(op->op, "["))
		return use == USE_ANY && vet(format, op->left, use) &&
		       vet(format, op->right, USE_LENGTH);
	bool cannot_grow = !strcmp(op->op, ":") || !strcmp(op->op, "&") || !strcmp(op->op, ">>");
	return (use == USE_ANY || cannot_grow) && vet(format, op->left, use) &&
	       vet(format, op->right, use);
}

/* False unless `arg` is safe for `use` whenever the checks that this adds hold. */
static bool vet(struct static_format *format, const struct tep_print_arg *arg, enum use use)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return arg->atom.atom &&
		       suits(strtoull(arg->atom.atom, NULL, 0), use, RECORD_MAX_SIZE);
	case TEP_PRINT_FIELD: {
		const struct tracepoint_field *field =
			arg->field.name ? tracepoint_field(format->tracepoint, arg->field.name)
					: NULL;
		if (!field || use == USE_ANY)
			return field != NULL;
		vec_push(&format->checks, (struct check){ field, use });
		return is_number_size(field->size); /* the library reads any other as 0 */
	}
	case TEP_PRINT_TYPE: /* a cast may leave nothing of a divisor */
		return use != USE_DIVISOR && vet(format, arg->typecast.item, use);
	case TEP_PRINT_OP:
		return vet_operation(format, &arg->op, use);
	case TEP_PRINT_FLAGS:
		return use == USE_ANY && vet(format, arg->flags.field, use);
	case TEP_PRINT_SYMBOL:
		return use == USE_ANY && vet(format, arg->symbol.field, use);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return use == USE_ANY && vet(format, arg->hex.field, use) &&
		       vet(format, arg->hex.size, USE_LENGTH);
	case TEP_PRINT_INT_ARRAY:
		return use == USE_ANY && vet(format, arg->int_array.field, use) &&
		       vet(format, arg->int_array.count, USE_LENGTH) &&
		       vet(format, arg->int_array.el_size, USE_LENGTH);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return use != USE_DIVISOR;
	default:
		return use == USE_ANY;
	}
}

static bool has_wild_width(const char *conversion, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (strspn(conversion + i, "0123456789") > MAX_WIDTH_DIGITS)
			return true;
	}
	return false;
}

/* An argument that a `*` takes is a length. */
static bool vet_arguments(struct static_format *format, const struct tep_print_fmt *print)
{
	const struct tep_print_arg *arg = print->args;
	for (const char *at = print->format; arg && at && (at = strchr(at, '%'));) {
		size_t size = strspn(++at, "0123456789#.-+ *hlLzZ");
		if (has_wild_width(at, size))
			return false;
		if (memchr(at, '*', size)) {
			if (!vet(format, arg, USE_LENGTH))
				return false;
			arg = arg->next;
		}
		if (arg && at[size] != '%')
			arg = arg->next;
		at += size + (at[size] != '\0');
	}
	for (arg = print->args; arg; arg = arg->next) {
		if (!vet(format, arg, USE_ANY))
			return false;
	}
	return true;
}

/* The checks go by our reading of the fields, so the library's must be the same. */
static bool fields_agree(const struct tracepoint *tracepoint, const struct tep_format_field *theirs)
{
	for (; theirs; theirs = theirs->next) {
		const struct tracepoint_field *ours = tracepoint_field(tracepoint, theirs->name);
		if (!ours || (int)ours->offset != theirs->offset || (int)ours->size != theirs->size)
			return false;
	}
	return true;
}

static char *name_function(void *namer, unsigned long long *address, char **module)
{
	uint64_t offset = 0;
	const char *name = ((struct kernel_namer *)namer)->name(namer, *address, &offset);
	*address -= offset;
	*module = NULL;
	return (char *)name;
}

/* Lines such as: 0xffffffff8242a5f1 : "Start context switch" */
static void register_strings(struct tep_handle *library, const char *printk_formats)
{
	AUTO_FREE char *lines = memory_strdup(printk_formats ? printk_formats : "");
	for (char *rest = lines, *line, *end; (line = next_line(&rest));) {
		unsigned long long address = strtoull(line, &end, 16);
		const char *string = strchr(end, '"');
		if (string && strlen(string) > strlen("\"\\n\""))
			tep_register_print_string(library, string, address);
	}
}

/* NULL if the library cannot parse it, or it does not pass vetting. */
static struct static_format *load(const struct recording *recording,
				  const struct tracepoint *tracepoint)
{
	struct static_format *format = NEW(struct static_format);
	format->tracepoint = tracepoint;
	format->padded = NEW_ARRAY(uint8_t, PADDED_SIZE);
	trace_seq_init(&format->printed);
	format->library = tep_alloc();
	struct tep_event *event = NULL;
	if (format->library) {
		bool big_endian = tracepoint->swap != HOST_IS_BIG_ENDIAN;
		tep_set_loglevel(TEP_LOG_NONE);
		tep_set_file_bigendian(format->library,
				       big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
		tep_set_long_size(format->library, recording->long_size);
		register_strings(format->library, recording->printk_formats);
		/* With no group, the library does not treat ftrace's own events as programs. */
		tep_parse_format(format->library, &event, tracepoint->format,
				 strlen(tracepoint->format), "");
	}
	if (event && !((unsigned)event->flags & TEP_EVENT_FL_FAILED) &&
	    fields_agree(tracepoint, event->format.common_fields) &&
	    fields_agree(tracepoint, event->format.fields) &&
	    vet_arguments(format, &event->print_fmt))
		return format;
	static_format_free(format);
	return NULL;
}

bool static_format_print(struct static_format *format, struct bytes raw, struct text *out)
{
	vec_each (check, &format->checks) {
		if (!suits(tracepoint_number(format->tracepoint, check->field, raw), check->use,
			   raw.size))
			return false;
	}
	if (!raw.size || raw.size > RECORD_MAX_SIZE)
		return false;
	memcpy(format->padded, raw.at, raw.size);
	struct tep_record record = { .data = format->padded, .size = (int)raw.size };
	trace_seq_reset(&format->printed);
	tep_print_event(format->library, &format->printed, &record, "%s", TEP_PRINT_INFO);
	memset(format->padded, 0, raw.size);

	size_t size = format->printed.len;
	size -= size && format->printed.buffer[size - 1] == '\n';
	text_add_printable(out, format->printed.buffer, size);
	return true;
}

static _Noreturn void run_trial(const struct recording *recording,
				const struct tracepoint *tracepoint, struct bytes example,
				int verdict_fd)
{
	const int fatal[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM, SIGXCPU };
	for (size_t i = 0; i < COUNT(fatal); i++)
		signal(fatal[i], SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ TRIAL_CPU_SECONDS, TRIAL_CPU_SECONDS });
	alarm(TRIAL_WALL_SECONDS);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);

	struct static_format *format = load(recording, tracepoint);
	if (format) {
		struct text discarded = { 0 };
		static_format_print(format, example, &discarded);
		static_format_free(format);
	}
	uint8_t verdict = format ? TRIAL_PASSED : TRIAL_REFUSED;
	_exit(write(verdict_fd, &verdict, 1) != 1);
}

enum format_trial static_format_try(const struct recording *recording,
				    const struct tracepoint *tracepoint, struct bytes example,
				    struct kernel_namer *namer, struct static_format **out)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return TRIAL_REFUSED;
	pid_t child = fork();
	if (child == 0)
		run_trial(recording, tracepoint, example, ends[1]);
	close(ends[1]);
	uint8_t verdict = TRIAL_CRASHED;
	if (TEMP_FAILURE_RETRY(read(ends[0], &verdict, 1)) != 1)
		verdict = TRIAL_CRASHED;
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (verdict != TRIAL_PASSED)
		return (enum format_trial)verdict;
	*out = load(recording, tracepoint);
	if (*out && namer)
		tep_set_function_resolver((*out)->library, name_function, namer);
	return *out ? TRIAL_PASSED : TRIAL_REFUSED;
}

void static_format_free(struct static_format *format)
{
	if (!format)
		return;
	tep_free(format->library);
	trace_seq_destroy(&format->printed);
	checks_drop(&format->checks);
	free(format->padded);
	free(format);
}
