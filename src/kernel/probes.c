#include "kernel/probes.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "kernel/file_offsets.h"
#include "kernel/probe_notes.h"

#define MAX_REREADS 8
#define STAT_START_TIME_FIELD 22

static const struct {
	const char *file, *option;
} lists[] = {
	[PROBE_KERNEL] = { "kprobe_events", "CONFIG_KPROBE_EVENTS" },
	[PROBE_USER] = { "uprobe_events", "CONFIG_UPROBE_EVENTS" },
	[PROBE_OF_EVENT] = { "dynamic_events", "CONFIG_PROBE_EVENTS" },
};

static bool lacks(struct tracefs *tracefs, enum probe_kind kind)
{
	return tracefs_has(tracefs, "events") && !tracefs_has(tracefs, lists[kind].file);
}

/* The kernel gives the list a page at a time, and skips a line if another goes meanwhile. */
static struct error *read_steadily(struct tracefs *tracefs, const char *file, struct text *out)
{
	AUTO(text) again = { 0 };
	TRY(tracefs_read(tracefs, file, out));
	for (int attempt = 0; attempt < MAX_REREADS; attempt++) {
		again.count = 0;
		TRY(tracefs_read(tracefs, file, &again));
		if (strcmp(text_string(out), text_string(&again)) == 0)
			break;
		out->count = 0;
		text_add(out, again.at);
	}
	return NULL;
}

struct error *probes_list(struct tracefs *tracefs, enum probe_kind kind, struct arena *arena,
			  struct definitions *out)
{
	if (lacks(tracefs, kind))
		return NULL;
	AUTO(text) list = { 0 };
	TRY(read_steadily(tracefs, lists[kind].file, &list));
	for (char *rest = text_string(&list), *line; (line = next_line(&rest));) {
		struct definition site;
		if (!definition_parse(arena, kind, line, &site))
			continue;
		if (site.path)
			site.path = path_unspell(arena, site.path);
		vec_push(out, site);
	}
	return NULL;
}

/* A profile has no groups or places, but is in the order of the list. A user probe's line has its
 * file first. */
struct error *probes_count_hits(struct tracefs *tracefs, enum probe_kind kind, struct arena *arena,
				struct definitions *out, struct numbers *hits)
{
	AUTO(text) profile = { 0 };
	size_t at = out->count;
	TRY(tracefs_read(tracefs, kind == PROBE_USER ? "uprobe_profile" : "kprobe_profile",
			 &profile));
	TRY(probes_list(tracefs, kind, arena, out));
	size_t name = kind == PROBE_USER;
	char *rest = text_string(&profile), *line;
	for (; (line = next_line(&rest)) && at < out->count; at++) {
		AUTO(strings) words = { 0 };
		string_split(arena, line, " ", &words);
		if (words.count < name + 2 || strcmp(words.at[name], out->at[at].event) != 0)
			break;
		vec_push(hits, strtoull(words.at[name + 1], NULL, 10));
	}
	return line || at < out->count ? error_new(ERR_FAILED, "the list of probes is changing")
				       : NULL;
}

static struct error *add_site(struct tracefs *tracefs, struct definition site)
{
	if (lacks(tracefs, site.kind))
		return error_new(ERR_UNSUPPORTED, "this kernel has no %s: it was built without %s",
				 lists[site.kind].file, lists[site.kind].option);
	AUTO(arena) scratch = { 0 };
	if (site.kind == PROBE_USER)
		TRY(path_spell(&scratch, site.path, &site.path));
	AUTO(text) line = { 0 };
	definition_print(&site, &line);
	log_debug("Writing event: %s", text_string(&line));
	return tracefs_append(tracefs, lists[site.kind].file, text_string(&line));
}

static bool is_probed(struct tracefs *tracefs, const char *path)
{
	AUTO(arena) scratch = { 0 };
	AUTO(definitions) sites = { 0 };
	error_tolerate(probes_list(tracefs, PROBE_USER, &scratch, &sites));
	vec_each (site, &sites) {
		if (string_equal(site->path, path))
			return true;
	}
	return false;
}

static struct error *remove_event(struct tracefs *tracefs, const struct definition *site)
{
	AUTO_FREE char *line = memory_printf("-:%s/%s", site->group, site->event);
	log_debug("Writing event: %s", line);
	TRY(tracefs_append(tracefs, lists[site->kind].file, line));
	note_place(site, NULL);
	if (site->path && path_needs_link(site->path) && !is_probed(tracefs, site->path))
		path_forget(site->path);
	return NULL;
}

/* Those that were added move to the front, and `*added` counts them. */
static struct error *add_sites(struct tracefs *tracefs, struct definitions *sites, size_t *added)
{
	AUTO(arena) scratch = { 0 };
	bool tried = false, doubles = false;
	for (size_t i = 0; i < sites->count; i++) {
		const struct definition *site = &sites->at[i];
		struct definition written = *site;
		if (!tried && uses_file_offsets(site)) {
			tried = true;
			TRY(kernel_doubles_file_offsets(tracefs, probes_own_group(&scratch),
							&doubles));
		}
		if (doubles)
			TRY(halve_file_offsets(&scratch, &written));
		struct error *err = add_site(tracefs, written);
		bool has_others = (*added && same_event(&sites->at[*added - 1], site)) ||
				  (i + 1 < sites->count && same_event(site + 1, site));
		if (!err)
			sites->at[(*added)++] = *site;
		else if (!site->optional_as || !has_others || err->kind == ERR_PERMISSION ||
			 err->kind == ERR_UNSUPPORTED)
			return err;
		else if (i + 1 < sites->count &&
			 string_equal(site[1].optional_as, site->optional_as))
			error_free(err); /* one warning does for all sites at one place */
		else
			error_warn(error_wrap(err, "%s is left out", site->optional_as));
	}
	return NULL;
}

struct error *probes_add(struct tracefs *tracefs, struct definitions *definitions)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before); /* half an event is worse than a late end */
	size_t added = 0;
	struct error *err = add_sites(tracefs, definitions, &added);
	for (size_t i = 0; err && i < added; i++) {
		if (!i || !same_event(&definitions->at[i - 1], &definitions->at[i]))
			error_warn(remove_event(tracefs, &definitions->at[i]));
	}
	definitions->count = err ? 0 : added;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

static bool is_in_use(struct tracefs *tracefs, const struct definition *site)
{
	AUTO_FREE char *path = memory_printf("events/%s/%s/enable", site->group, site->event);
	AUTO(text) state = { 0 };
	if (error_tolerate(tracefs_read(tracefs, path, &state)) && text_string(&state)[0] != '0')
		return true;
	if (site->kind != PROBE_USER)
		return false;
	/* A user probe serves perf or ftrace, never both: switching it on fails if perf has it. */
	if (!error_tolerate(tracefs_append(tracefs, path, "1")))
		return true;
	error_warn(tracefs_append(tracefs, path, "0"));
	return false;
}

/* The kernel finds an event busy only after it has removed all its sites but one. */
struct error *probes_remove(struct tracefs *tracefs, const struct definition *sites, size_t count)
{
	bool is_busy = count > 1 && is_in_use(tracefs, sites);
	AUTO(error) *err = is_busy ? NULL : remove_event(tracefs, sites);
	if (!is_busy && (!err || err->kind != ERR_BUSY))
		return TAKE(err);
	for (size_t i = 0; !is_busy && i + 1 < count; i++)
		error_tolerate(add_site(tracefs, sites[i]));
	return error_hint(
		error_new(ERR_BUSY, "%s:%s is in use, and stays", sites->group, sites->event),
		"end the recording or the trace that uses it, then try again");
}

/* 0 if the process has ended, or cannot be seen. */
static uint64_t start_time(const char *process)
{
	AUTO_FREE char *path = memory_printf("/proc/%s/stat", process);
	AUTO(text) stat = { 0 };
	const char *field =
		error_tolerate(file_read(path, &stat)) ? strrchr(text_string(&stat), ')') : NULL;
	if (!field || starts_with(field, ") Z"))
		return 0;
	for (int number = 2; field && number < STAT_START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

static const char *namespace_prefix(struct arena *arena)
{
	struct stat info = { 0 };
	stat("/proc/self/ns/pid", &info);
	return arena_printf(arena, "sonde_%" PRIx64 "_", (uint64_t)info.st_ino);
}

const char *probes_own_group(struct arena *arena)
{
	return arena_printf(arena, "%s%d_%" PRIu64, namespace_prefix(arena), getpid(),
			    start_time("self"));
}

/* `owner` is PID_START. */
static bool is_gone(struct arena *arena, const char *owner)
{
	char *end;
	long pid = strtol(owner, &end, 10);
	if (*end != '_' || pid <= 0 || pid > INT32_MAX)
		return false;
	if (pid == getpid() || (kill((pid_t)pid, 0) != 0 && errno == ESRCH))
		return true;
	/* The number may have passed to another process. Only this namespace's /proc can tell. */
	bool proc_is_ours = start_time(arena_printf(arena, "%d", getpid())) == start_time("self");
	return proc_is_ours &&
	       start_time(arena_printf(arena, "%ld", pid)) != strtoull(end + 1, NULL, 10);
}

void probes_sweep(struct tracefs *tracefs, bool own_too)
{
	if (!tracefs)
		return;
	AUTO(arena) scratch = { 0 };
	AUTO(definitions) sites = { 0 };
	for (size_t kind = 0; kind < COUNT(lists); kind++)
		error_tolerate(probes_list(tracefs, (enum probe_kind)kind, &scratch, &sites));
	const char *prefix = namespace_prefix(&scratch), *own = probes_own_group(&scratch);
	vec_each (site, &sites) {
		bool is_first = site == sites.at || !same_event(site - 1, site);
		if (!is_first || !starts_with(site->group, prefix))
			continue;
		bool is_own = strcmp(site->group, own) == 0;
		if (is_own ? own_too : is_gone(&scratch, site->group + strlen(prefix)))
			error_tolerate(remove_event(tracefs, site));
	}
}
