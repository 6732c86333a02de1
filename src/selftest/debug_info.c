#include "selftest/debug_info.h"

#include <glob.h>
#include <sys/utsname.h>

#include "binary/kernel_files.h"
#include "debuginfo/btf.h"

/* Asking whether a file is at hand should not download it. */
static const struct search at_hand = { .offline = true };

struct error *has_kernel_btf(void)
{
	return error_hint(kernel_btf_check(),
			  "boot a kernel that was built with CONFIG_DEBUG_INFO_BTF");
}

struct error *has_kernel_debug_info(void)
{
	struct utsname system = { 0 };
	uname(&system);
	struct build_id id = running_kernel_build_id(NULL);
	AUTO(binary) *vmlinux = NULL;
	if (error_tolerate(vmlinux_find(&id, system.release, &at_hand, &vmlinux)) &&
	    binary_debug_file(vmlinux))
		return NULL;
	return hint_kernel_debug_package(
		error_new(ERR_NOT_FOUND, "found no vmlinux with it, for lines and local variables"),
		system.release);
}

/* A static sonde has none of its own to go by. */
struct error *system_libc(struct arena *arena, const char **out)
{
	glob_t found;
	*out = NULL;
	int result =
		glob("{/usr,}/{lib/*-linux-gnu,lib64,lib}/libc.so.6", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; result == 0 && i < found.gl_pathc && !*out; i++) {
		AUTO(binary) *libc = NULL;
		if (error_tolerate(binary_open(found.gl_pathv[i], &at_hand, &libc)) &&
		    binary_arch(libc) == arch_host())
			*out = arena_strdup(arena, found.gl_pathv[i]);
	}
	globfree(&found);
	return *out ? NULL : error_new(ERR_NOT_FOUND, "found no libc.so.6");
}

struct error *has_libc_debug_info(void)
{
	AUTO(arena) scratch = { 0 };
	AUTO(binary) *libc = NULL;
	const char *path;
	TRY(system_libc(&scratch, &path));
	TRY(binary_open(path, &at_hand, &libc));
	if (binary_debug_file(libc))
		return NULL;
	return error_hint(error_new(ERR_NOT_FOUND, "%s has no debug file", path),
			  "sudo apt install libc6-dbg, or: sudo dnf debuginfo-install glibc");
}
