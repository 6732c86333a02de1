/* kernel/system_files.h: small reads of /proc and /sys, where a missing file is no error. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A file's text without the white space around it; NULL if it cannot be read. */
PRINTF(2, 3) char *system_text(struct arena *arena, const char *path_format, ...);
/* Appends the names in a folder, sorted; none if it cannot be read. */
void folder_names(const char *path, struct arena *arena, struct strings *out);
/* The same for the names that are numbers, such as those of processes. */
void folder_numbers(const char *path, struct numbers *out);
/* The number after "FIELD:" in the status of a thread; -1 if it has gone. */
int64_t thread_status_number(uint64_t tid, const char *field);
/* Such as /proc/PID/exe. Once a process's first thread has ended, only the folders of the others
 * lead to its memory and its files. */
char *process_path(struct arena *arena, uint64_t pid, const char *name);
MUST_USE struct error *process_maps(uint64_t pid, struct text *out);
MUST_USE bool process_read(uint64_t pid, uint64_t address, size_t size, void *out);
/* An unsigned number of 4 or 8 bytes in its memory. */
MUST_USE bool process_read_number(uint64_t pid, uint64_t address, size_t size, uint64_t *out);
/* As from waitpid, for a process that is no child. 0 if it runs, or if its parent has collected
 * the status and the kernel is older than 6.15. */
int process_exit_status(uint64_t pid, int pidfd);
bool thread_is_alive(uint64_t tid); /* a zombie is not */
/* Adds "0,2-5" to `out`, which ends up sorted. False if it is empty, malformed or past `most`. */
MUST_USE bool number_list_parse(const char *text, uint64_t most, struct numbers *out);
