/* Fetching files from debuginfod servers. The client library is loaded only when a server is set:
 * with curl and its TLS libraries, it would add 10 ms to the start of every command. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "base/file.h"
#include "base/log.h"
#include "binary/internal.h"

#ifdef SONDE_STATIC

bool debuginfod_may_be_asked(const struct search *search UNUSED)
{
	return false;
}

struct error *debuginfod_check(void)
{
	return error_hint(error_new(ERR_UNSUPPORTED, "the static build leaves it out"),
			  "fetch files with debuginfod-find, and add them: sonde buildid-cache -a");
}

struct binary *debuginfod_fetch(const struct build_id *id UNUSED, bool debug UNUSED,
				const struct search *search UNUSED)
{
	return NULL;
}

const char *debuginfod_fetch_source(struct arena *arena UNUSED, const struct binary *bin UNUSED,
				    const char *path UNUSED)
{
	return NULL;
}

#else

#define LOAD(library, function) ((__typeof__(&function))dlsym(library, #function))

/* It stays loaded: curl cannot be unloaded. */
static struct error *load_library(void **out)
{
	*out = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
	if (*out)
		return NULL;
	return error_hint(error_new(ERR_NOT_FOUND, "cannot load " DEBUGINFOD_SONAME),
			  "sudo apt install libdebuginfod1, or: sudo dnf install "
			  "elfutils-debuginfod-client");
}

struct error *debuginfod_check(void)
{
	void *library;
	return load_library(&library);
}

/* The client's callback has only the library itself to ask for its argument. */
static _Thread_local struct progress download;

static int show_progress(debuginfod_client *client UNUSED, long done, long total)
{
	progress_update(&download, (uint64_t)MAX(done, 0), (uint64_t)MAX(total, 0));
	return 0;
}

struct fetching {
	void *library;
	debuginfod_client *client;
	char *path; /* of the file in the client's cache */
};

static void fetching_drop(struct fetching *fetch)
{
	if (fetch->client)
		LOAD(fetch->library, debuginfod_end)(fetch->client);
	free(fetch->path);
}

bool debuginfod_may_be_asked(const struct search *search)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	return !search->offline && servers && *servers;
}

static bool fetch_begin(const struct build_id *id, const struct search *search, const char *what,
			struct fetching *out)
{
	if (!id->size || !debuginfod_may_be_asked(search) ||
	    !error_tolerate(load_library(&out->library)))
		return false;
	out->client = LOAD(out->library, debuginfod_begin)();
	if (!out->client)
		return false;
	download = (struct progress){ .what = what };
	LOAD(out->library, debuginfod_set_progressfn)(out->client, show_progress);
	return true;
}

/* `result` is a descriptor, or a negated errno. */
static bool fetch_succeeded(int result, const char *name)
{
	AUTO_FD fd = result;
	progress_drop(&download);
	if (fd < 0)
		log_debug("debuginfod did not give %s: %s", name, strerror(-fd));
	return fd >= 0;
}

struct binary *debuginfod_fetch(const struct build_id *id, bool debug, const struct search *search)
{
	AUTO(fetching) fetch = { 0 };
	if (!fetch_begin(id, search, debug ? "Downloading debug info" : "Downloading a binary",
			 &fetch))
		return NULL;
	__typeof__(&debuginfod_find_debuginfo) find =
		debug ? LOAD(fetch.library, debuginfod_find_debuginfo)
		      : LOAD(fetch.library, debuginfod_find_executable);
	int result = find(fetch.client, id->bytes, id->size, &fetch.path);
	return fetch_succeeded(result, build_id_text(id).hex) ? binary_try(fetch.path, id, search)
							      : NULL;
}

const char *debuginfod_fetch_source(struct arena *arena, const struct binary *bin, const char *path)
{
	const struct build_id *id = binary_build_id(bin);
	AUTO(fetching) fetch = { 0 };
	if (path[0] != '/' || !fetch_begin(id, binary_search(bin), "Downloading source", &fetch))
		return NULL;
	int result = LOAD(fetch.library, debuginfod_find_source)(fetch.client, id->bytes, id->size,
								 path, &fetch.path);
	return fetch_succeeded(result, path) ? arena_strdup(arena, fetch.path) : NULL;
}

#endif
