#include "process/image_files.h"

#include <linux/fs.h>
#include <linux/magic.h>

#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "binary/kernel_files.h"

void image_hold_file(struct images *images, struct image *image, const struct record_mmap *mmap,
		     const struct process *process)
{
	if (image->kind == IMAGE_FILE)
		image->bin = mapped_files_take(images->mapped_files, mmap, process->parent_pid);
	else if (image->kind == IMAGE_VDSO)
		image_binary(images, image);
	if (image->bin)
		image->object.build_id = *binary_build_id(image->bin);
}

static bool was_recorded_here(const struct images *images, bool on_this_release)
{
	const struct recording *recording = images->recording;
	struct utsname here;
	if (images->options.live)
		return true;
	if (uname(&here) != 0 || !recording->hostname || !recording->os_release)
		return false;
	return strcmp(recording->hostname, here.nodename) == 0 &&
	       (!on_this_release || strcmp(recording->os_release, here.release) == 0);
}

bool images_kernel_runs_here(const struct images *images)
{
	struct build_id running = running_kernel_build_id(NULL);
	if (images->kernel && images->kernel->identity.build_id.size && running.size)
		return build_id_equal(&images->kernel->identity.build_id, &running);
	return was_recorded_here(images, true);
}

static struct error *open_running_vdso(const struct image *image, const struct search *search,
				       struct binary **out)
{
	return strcmp(image->identity.path, "[vdso]") == 0 ? binary_open_own_vdso(search, out)
							   : binary_open_compat_vdso(search, out);
}

static struct error *find_vdso(struct images *images, struct image *image)
{
	const struct build_id *id = &image->identity.build_id;
	AUTO(binary) *own = NULL;
	if ((id->size || images_kernel_runs_here(images)) &&
	    error_tolerate(open_running_vdso(image, &images->options.search, &own)) &&
	    (!id->size || build_id_equal(id, binary_build_id(own)))) {
		image->bin = TAKE(own);
		return NULL;
	}
	if (!id->size)
		return error_new(ERR_NOT_FOUND, "the recording does not say which vDSO it had");
	return binary_find(image->identity.path, id, &images->options.search, &image->bin);
}

/* All that tells of a rebuild, for a file without a build id. Linkers make a new file, which may
 * get the old one's inode, but with another generation. */
static bool was_replaced(const struct images *images, const struct identity *identity)
{
	struct stat file;
	AUTO_FD fd = -1;
	if (!identity->inode || images->options.search.symfs || !was_recorded_here(images, false) ||
	    !error_tolerate(file_open_regular(identity->path, &file, &fd)))
		return false;
	/* An overlay shows another device, and other high bits of the inode, than were recorded. */
	struct statfs system;
	if (file.st_dev != makedev(identity->major, identity->minor))
		return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
		       (uint32_t)file.st_ino != (uint32_t)identity->inode;
	uint32_t generation[2] = { 0 }; /* declared as a long, and written as an int */
	return file.st_ino != identity->inode ||
	       (identity->inode_generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
		generation[0] != identity->inode_generation);
}

const char *image_module_name(struct arena *arena, const struct image *module)
{
	const char *name = module->object.short_name + (module->object.short_name[0] == '[');
	return arena_strndup(arena, name, strcspn(name, "]"));
}

struct error *image_find_file(struct images *images, struct image *image)
{
	const struct identity *identity = &image->identity;
	const struct search *search = &images->options.search;
	const char *release = images->recording->os_release ? images->recording->os_release : "";
	/* With kallsyms, the kernel's files add only inlined frames: not worth a gigabyte's
	 * download. */
	struct search kernel_search = *search;
	kernel_search.offline |= images->kallsyms.finished && images->kallsyms.table;
	switch (image->kind) {
	case IMAGE_FILE:
		/* A file that was open once, and was let go, has left its id. */
		if (images->options.live && image->object.build_id.size)
			return binary_find(identity->path, &image->object.build_id, search,
					   &image->bin);
		if (images->options.live)
			return error_new(ERR_NOT_FOUND, "%s is out of reach", identity->path);
		if (was_replaced(images, identity))
			return error_new(ERR_NOT_FOUND, "the file has been replaced since");
		return binary_find(identity->path, &identity->build_id, search, &image->bin);
	case IMAGE_VDSO:
		return find_vdso(images, image);
	case IMAGE_KERNEL:
		return vmlinux_find(&identity->build_id, release, &kernel_search, &image->bin);
	case IMAGE_MODULE:
		return module_find(image_module_name(&images->arena, image), &identity->build_id,
				   release, &kernel_search, &image->bin);
	default:
		return NULL;
	}
}
