#include "syscall/files.h"

static struct open_file *find(const struct open_files *files, uint32_t pid, uint64_t fd,
			      uint64_t time)
{
	const struct files_by_fd *own = files_by_pid_find(&files->by_pid, pid);
	struct open_file *file = own ? files_by_fd_find(own, fd) : NULL;
	return file && file->since <= time ? file : NULL;
}

void open_files_add(struct open_files *files, uint32_t pid, uint64_t fd, uint64_t time, char *name)
{
	struct files_by_fd *own = &files_by_pid_insert(&files->by_pid, pid, NULL)->value;
	struct open_file *file = &files_by_fd_insert(own, fd, NULL)->value;
	free(file->name);
	file->name = name;
	file->since = time;
}

const char *open_files_name(const struct open_files *files, uint32_t pid, uint64_t fd,
			    uint64_t time)
{
	const struct open_file *file = find(files, pid, fd, time);
	return file ? file->name : NULL;
}

void open_files_close(struct open_files *files, uint32_t pid, uint64_t fd, uint64_t time)
{
	struct open_file *file = find(files, pid, fd, time);
	if (file)
		free(TAKE(file->name));
}

static void free_files(struct files_by_fd *own)
{
	table_each (entry, own)
		free(entry->value.name);
	files_by_fd_drop(own);
}

void open_files_forget(struct open_files *files, uint32_t pid)
{
	struct files_by_fd *own = files_by_pid_find(&files->by_pid, pid);
	if (!own)
		return;
	free_files(own);
	files_by_pid_remove(&files->by_pid, pid);
}

void open_files_drop(struct open_files *files)
{
	table_each (entry, &files->by_pid)
		free_files(&entry->value);
	files_by_pid_drop(&files->by_pid);
}
