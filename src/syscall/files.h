/* syscall/files.h: the names by which processes opened their descriptors, as far as their
 * system calls tell. A descriptor's number may have been reused by the time that a call is shown,
 * so each name has the time from which it holds. */
#pragma once

#include "base/table.h"

struct open_file {
	char *name;
	uint64_t since;
};

DEFINE_NUMBER_TABLE(files_by_fd, struct open_file)
DEFINE_NUMBER_TABLE(files_by_pid, struct files_by_fd)

/* A zeroed one is empty. */
struct open_files {
	struct files_by_pid by_pid;
};

/* Takes `name`, which may be NULL if it is not known. */
void open_files_add(struct open_files *files, uint32_t pid, uint64_t fd, uint64_t time, char *name);
/* NULL unless it was open at `time`, and still is. */
const char *open_files_name(const struct open_files *files, uint32_t pid, uint64_t fd,
			    uint64_t time);
/* Forgets the file that `fd` stood for at `time`. */
void open_files_close(struct open_files *files, uint32_t pid, uint64_t fd, uint64_t time);
void open_files_forget(struct open_files *files, uint32_t pid);
void open_files_drop(struct open_files *files);
