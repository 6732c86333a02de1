#include "process/runtimes.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"

static const struct runtime runtimes[] = {
	{ "Java", "libjvm.so*",
	  "run 'jcmd PID Compiler.perfmap' while it runs, or start it with "
	  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  .is_hotspot = true },
	{ "node", "node nodejs libnode.so*",
	  "start it with --perf-basic-prof, or with --perf-prof for lines too; "
	  "--interpreted-frames-native-stack adds the functions that it interprets" },
	{ "Deno", "deno", "start it with --v8-flags=--perf-basic-prof" },
	{ "Chromium", "chrome chromium",
	  "start it with --no-sandbox --js-flags=--perf-basic-prof" },
	{ ".NET", "libcoreclr.so", "start it with DOTNET_PerfMapEnabled=1" },
	{ "Mono", "mono mono-sgen", "start it with --jitmap" },
	{ "Erlang", "beam.smp", "start it with +JPperf true" },
	{ "Ruby", "ruby ruby[0-9]* libruby*", "start it with --yjit-perf" },
	{ "Julia", "libjulia*", "start it with ENABLE_JITPROFILING=1" },
	{ "Wasmtime", "wasmtime", "start it with --profile=jitdump" },
};

const struct runtime *runtime_of(const struct process *process, struct image **file)
{
	AUTO(image_list) mapped = { 0 };
	AUTO(arena) scratch = { 0 };
	space_list_images(&process->space, &mapped);
	for (size_t i = 0; i < COUNT(runtimes); i++) {
		AUTO(strings) globs = { 0 };
		string_split(&scratch, runtimes[i].files, " ", &globs);
		vec_each (image, &mapped) {
			*file = *image;
			vec_each (glob, &globs) {
				if ((*image)->kind == IMAGE_FILE &&
				    glob_matches(*glob, (*image)->object.short_name))
					return &runtimes[i];
			}
		}
	}
	return NULL;
}

void runtime_hint(const struct runtime *runtime, uint32_t pid)
{
	AUTO(text) hint = { 0 };
	const char *advice = runtime->advice, *mark = strstr(advice, "PID");
	text_printf(&hint, "the code that %s generated has no names: ", runtime->name);
	if (mark)
		text_printf(&hint, "%.*s%" PRIu32, (int)(mark - advice), advice, pid);
	text_add(&hint, mark ? mark + strlen("PID") : advice);
	if (log_level() > LOG_QUIET)
		log_hints(text_string(&hint));
}
