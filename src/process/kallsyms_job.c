#include "process/kallsyms_job.h"

#include "base/threads.h"

static struct error *load(const char *path, struct kallsyms **out)
{
	if (!path)
		return error_hint(error_new(ERR_NOT_FOUND, "the recording is from another kernel"),
				  "give its vmlinux with -k, or its kallsyms with --kallsyms");
	AUTO(kallsyms) *kallsyms = NULL;
	TRY(kallsyms_load(path, &kallsyms));
	if (kallsyms_hidden(kallsyms))
		return error_hint(error_new(ERR_PERMISSION, "%s hides its addresses", path),
				  "run as root, or: sysctl kernel.kptr_restrict=0");
	*out = TAKE(kallsyms);
	return NULL;
}

static void *run(void *argument)
{
	struct kallsyms_job *job = argument;
	job->error = load(job->path, &job->table);
	return NULL;
}

void kallsyms_job_start(struct kallsyms_job *job, const char *path)
{
	*job = (struct kallsyms_job){ .started = true, .path = path };
	job->threaded = thread_start(&job->thread, run, job);
}

void kallsyms_job_finish(struct kallsyms_job *job)
{
	if (!job->started || job->finished)
		return;
	if (job->threaded)
		pthread_join(job->thread, NULL);
	else
		run(job);
	job->finished = true;
}

void kallsyms_job_drop(struct kallsyms_job *job)
{
	kallsyms_job_finish(job);
	error_free(job->error);
	kallsyms_free(job->table);
}
