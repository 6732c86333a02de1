#include "session/top.h"
#include "base/clock.h"
#include "base/words.h"
#include "cmd/session_flags.h"
#include "cmd/view_flags.h"

#define DEFAULT_DELAY (2 * NS_PER_S)
#define KEPT_EIGHTHS 7

enum { FLAG_WALL = FLAG_FIRST_LONG };

static const struct flag flags[] = {
	SESSION_TARGET_FLAGS,
	SESSION_EVENT_FLAGS,
	SESSION_SAMPLING_FLAGS,
	SESSION_STACK_FLAGS,
	{ FLAG_WALL, "wall", NULL, "show all of each thread's time, whether it runs or waits" },
	{ FLAG_NO_INHERIT, "no-inherit", NULL, "do not watch child processes", 'i' },
	{ 'd', "delay", "SECONDS", "the time between updates (default 2)" },
	{ 'E', "entries", "N", "show this many rows" },
	{ 'z', "zero", NULL, "forget all at each update, instead of fading it" },
	{ 'K', "hide_kernel_symbols", NULL, "hide the kernel's functions" },
	{ 'U', "hide_user_symbols", NULL, "hide the functions of programs" },
	VIEW_TABLE_FLAGS,
	{ FLAG_COLUMNS, "fields", "KEY,...", "the columns: sort keys, overhead, sample, period" },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only these commands" },
	{ FLAG_ONLY_DSOS, "dsos", "NAME,...", "only these programs and libraries" },
	{ FLAG_ONLY_SYMBOLS, "symbols", "NAME,...", "only these functions" },
	VIEW_NARROWING_FLAGS,
	VIEW_STATE_FLAG,
	VIEW_INLINE_FLAGS,
	INTERPRETER_FRAMES_FLAG,
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's image", 'k' },
	{ FLAG_FORCE, "force", NULL, "read other users' maps of generated code" },
	SOURCE_MAP_FLAG,
	VIEW_SYMBOL_FLAGS,
};

static struct error *take_delay(const char *text, uint64_t *out)
{
	double seconds;
	if (!string_to_real(text, 0.1, 86400, &seconds))
		return error_new(ERR_USAGE, "--delay takes 0.1 to 86400 seconds, not '%s'", text);
	*out = (uint64_t)(seconds * (double)NS_PER_S);
	return NULL;
}

static struct error *take_flag(struct top *top, const struct given_flag *given)
{
	struct browser_options *display = &top->view.display;
	uint64_t rows;
	switch (given->id) {
	case 'd':
		return take_delay(given->value, &top->delay);
	case FLAG_WALL:
		top->wall = true;
		return NULL;
	case 'E':
		TRY(flag_number(given, 1, INT32_MAX, &rows));
		display->table.row_limit = rows;
		return NULL;
	default:
		top->kept_eighths = given->id == 'z' ? 0 : top->kept_eighths;
		display->ranking.filter.hide_kernel |= given->id == 'K';
		display->ranking.filter.hide_user |= given->id == 'U';
		TRY(session_flag(&top->session, given));
		return view_flag(&top->view, given);
	}
}

static struct error *run(struct invocation *call)
{
	AUTO(top) top = {
		.view = view_defaults(call->as_perf),
		.session.as_perf = call->as_perf,
		.delay = DEFAULT_DELAY,
		.kept_eighths = KEPT_EIGHTHS,
		.output.fd = -1,
	};
	vec_each (given, &call->flags)
		TRY(take_flag(&top, given));
	TRY(session_set_target(&top.session, call->operands));
	return top_run(&top, &call->status);
}

const struct command command_top = {
	.name = "top",
	.summary = "Show where time is going, live",
	.usage = "[OPTION...] [-a | -p PID]\n[OPTION...] [--] COMMAND [ARG...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-b --branch-any -D --dump-symtab -f --count-filter -H --hierarchy -j --branch-filter "
		"-M --disassembler-style -r --realtime --addr2line --all-cgroups --asm-raw "
		"--branch-history --demangle-kernel --group-sort-idx --ignore-callees --ignore-vmlinux "
		"--namespaces --no-bpf-event --num-thread-synthesize --objdump --overwrite --prefix "
		"--prefix-strip --proc-map-timeout --raw-trace --show-on-off-events --source "
		"--stitch-lbr --switch-off --switch-on --sym-annotate",
	.runs_command = true,
	.run = run,
};
