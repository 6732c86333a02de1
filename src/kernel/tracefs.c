#include "kernel/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"

#define USUAL_PLACE "/sys/kernel/tracing"
#define OLD_PLACE "/sys/kernel/debug/tracing"

struct tracefs {
	int root;
	const char *place; /* for messages */
};

static struct error *explain_with(struct error *err, const char *capabilities)
{
	if (!err || err->kind != ERR_PERMISSION)
		return err;
	AUTO(text) lockdown = { 0 };
	if (error_tolerate(file_read("/sys/kernel/security/lockdown", &lockdown)) &&
	    strstr(text_string(&lockdown), "[confidentiality]"))
		return error_hint(error_wrap(err, "kernel lockdown forbids tracing"),
				  "boot with lockdown=integrity or lockdown=none");
	return error_hint(err, "run as root, or with %s", capabilities);
}

static struct error *explain(struct error *err)
{
	return explain_with(err, "CAP_DAC_OVERRIDE and CAP_PERFMON");
}

/* A detached mount is in no namespace, so the traced program does not inherit it. */
static int mount_privately(void)
{
	AUTO_FD context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -errno;
	int root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	return root < 0 ? -errno : root;
}

static bool is_mounted_at(const char *place)
{
	struct statfs info;
	return statfs(place, &info) == 0 && info.f_type == TRACEFS_MAGIC;
}

struct error *tracefs_open(struct tracefs **out)
{
	const char *place = USUAL_PLACE;
	bool mounted = is_mounted_at(place);
	int root = mounted ? -1 : mount_privately();
	/* This comes last, since a look there has debugfs mount it for everyone. */
	if (!mounted && root < 0 && is_mounted_at(OLD_PLACE)) {
		place = OLD_PLACE;
		mounted = true;
	}
	if (mounted && (root = open(place, O_PATH | O_CLOEXEC)) < 0)
		return explain(error_errno(errno, "cannot open %s", place));
	if (root == -ENODEV)
		return error_new(ERR_UNSUPPORTED, "this kernel has no tracefs (CONFIG_TRACING)");
	if (root < 0)
		return explain_with(error_errno(-root, "tracefs is not mounted, and cannot be"),
				    "CAP_SYS_ADMIN and CAP_DAC_OVERRIDE");
	*out = NEW(struct tracefs);
	**out = (struct tracefs){ .root = root, .place = place };
	return NULL;
}

void tracefs_free(struct tracefs *tracefs)
{
	if (tracefs)
		close(tracefs->root);
	free(tracefs);
}

static struct error *open_inside(struct tracefs *tracefs, const char *path, int flags, int *out)
{
	*out = openat(tracefs->root, path, flags | O_CLOEXEC);
	return *out < 0 ? explain(error_errno(errno, "cannot open %s/%s", tracefs->place, path))
			: NULL;
}

struct error *tracefs_read(struct tracefs *tracefs, const char *path, struct text *out)
{
	AUTO_FD fd = -1;
	TRY(open_inside(tracefs, path, O_RDONLY, &fd));
	return file_read_fd(fd, path, out);
}

/* An entry is "[TIME] WHO: error: REASON", then "  Command: LINE" with its spaces squeezed. */
static const char *logged_reason(struct tracefs *tracefs, const char *line, struct text *log)
{
	if (!error_tolerate(tracefs_read(tracefs, "error_log", log)))
		return NULL;
	const char *reason = NULL, *latest = NULL;
	size_t name_size = strcspn(line, " ");
	for (char *rest = text_string(log), *entry; (entry = next_line(&rest));) {
		const char *text = strstr(entry, "error: ");
		if (entry[0] == '[' && text)
			latest = text + strlen("error: ");
		else if (starts_with(entry, "  Command: "))
			reason = strncmp(entry + strlen("  Command: "), line, name_size) ? NULL
											 : latest;
	}
	return reason;
}

struct error *tracefs_append(struct tracefs *tracefs, const char *path, const char *line)
{
	AUTO_FD fd = -1;
	TRY(open_inside(tracefs, path, O_WRONLY | O_APPEND, &fd));
	AUTO_FREE char *whole = memory_printf("%s\n", line);
	if (write(fd, whole, strlen(whole)) >= 0)
		return NULL;
	int number = errno;
	AUTO(text) log = { 0 };
	const char *reason = line[0] == '-' ? NULL : logged_reason(tracefs, line, &log);
	if (reason)
		return error_errno(number, "the kernel refused '%s' (%s)", line, reason);
	return explain(error_errno(number, "the kernel refused '%s'", line));
}

struct error *tracefs_list(struct tracefs *tracefs, const char *path, struct arena *arena,
			   struct strings *out)
{
	AUTO_FD fd = -1;
	TRY(open_inside(tracefs, path, O_RDONLY | O_DIRECTORY, &fd));
	DIR *folder = fdopendir(fd);
	if (!folder)
		return error_errno(errno, "cannot list %s/%s", tracefs->place, path);
	fd_take(&fd);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			vec_push(out, arena_strdup(arena, entry->d_name));
	}
	closedir(folder);
	strings_sort(out);
	return NULL;
}

struct error *tracefs_event_id(struct tracefs *tracefs, const char *group, const char *event,
			       uint64_t *out)
{
	AUTO_FREE char *path = memory_printf("events/%s/%s/id", group, event);
	AUTO(text) id = { 0 };
	TRY(tracefs_read(tracefs, path, &id));
	*out = strtoull(text_string(&id), NULL, 10);
	return NULL;
}

bool tracefs_has(struct tracefs *tracefs, const char *path)
{
	return faccessat(tracefs->root, path, F_OK, AT_EACCESS) == 0;
}
