#include "debuginfo/debuginfo.h"

#include "base/log.h"
#include "base/table.h"
#include "base/vec.h"
#include "base/words.h"
#include "binary/split.h"
#include "debuginfo/raw.h"

struct unit_range {
	uint64_t start, end;
	uint64_t unit; /* the offset of its header */
	uint64_t reach; /* the highest end so far, since ranges may overlap */
};

DEFINE_VEC(unit_ranges, struct unit_range)
DEFINE_NUMBER_TABLE(unit_set, bool)

struct debuginfo {
	struct binary *bin;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame; /* opened on first use */
	struct unit_ranges ranges;
	struct unit_set indexed; /* the units that .debug_aranges describes */
	bool read_index, read_units, warned_of_split;
};

static int compare_ranges(const struct unit_range *a, const struct unit_range *b)
{
	return COMPARE(a->start, b->start);
}

DEFINE_SORT(sort_ranges, struct unit_range, compare_ranges)

struct error *debuginfo_open(struct binary *bin, struct debuginfo **out)
{
	struct binary *file = binary_debug_file(bin);
	if (!file)
		return error_new(ERR_NOT_FOUND, "%s has no debug info", binary_path(bin));
	Dwarf *dwarf;
	TRY(binary_dwarf(file, &dwarf));
	*out = NEW(struct debuginfo);
	(*out)->bin = bin;
	(*out)->dwarf = dwarf;
	return NULL;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	dwarf_cfi_end(info->eh_frame);
	unit_ranges_drop(&info->ranges);
	unit_set_drop(&info->indexed);
	free(info);
}

struct binary *debuginfo_binary(const struct debuginfo *info)
{
	return info->bin;
}

Dwarf *debuginfo_dwarf(const struct debuginfo *info)
{
	return info->dwarf;
}

bool debuginfo_is_swapped(const struct debuginfo *info)
{
	return binary_is_swapped(info->bin);
}

static void add_range(struct debuginfo *info, uint64_t start, uint64_t end, uint64_t unit)
{
	if (range_is_live(start, end))
		vec_push(&info->ranges, (struct unit_range){ start, end, unit, 0 });
}

static void order_ranges(struct debuginfo *info)
{
	sort_ranges(info->ranges.at, info->ranges.count);
	uint64_t reach = 0;
	vec_each (range, &info->ranges)
		range->reach = reach = MAX(reach, range->end);
}

/* .debug_aranges spares a visit to every unit, but clang and some linkers leave it out. */
static void read_index(struct debuginfo *info)
{
	struct bytes index = binary_section_bytes(binary_debug_file(info->bin), ".debug_aranges");
	struct cursor section = cursor_over(index, debuginfo_is_swapped(info));
	while (section.left && !section.failed) {
		size_t offset_size;
		struct cursor set = cursor_dwarf_unit(&section, &offset_size);
		cursor_u16(&set); /* version */
		uint64_t unit = cursor_unsigned(&set, offset_size);
		size_t word = cursor_u8(&set), segment_size = cursor_u8(&set);
		if (set.failed || segment_size || !word)
			continue;
		cursor_take(&set, set.left % (2 * word), 1); /* the pairs are aligned */
		unit_set_insert(&info->indexed, unit, NULL);
		while (set.left && !set.failed) {
			uint64_t start = cursor_unsigned(&set, word);
			add_range(info, start, start + cursor_unsigned(&set, word), unit);
		}
	}
	order_ranges(info);
	info->read_index = true;
}

static void read_units(struct debuginfo *info)
{
	size_t header_size;
	for (Dwarf_Off unit = 0, next;
	     dwarf_nextcu(info->dwarf, unit, &next, &header_size, NULL, NULL, NULL) == 0;
	     unit = next) {
		struct die root;
		if (unit_set_find(&info->indexed, unit) ||
		    !die_at_offset(info->dwarf, unit + header_size, &root))
			continue;
		die_each_range (range, &root)
			add_range(info, range.start, range.end, unit);
	}
	order_ranges(info);
	info->read_units = true;
}

static const struct unit_range *range_at(const struct debuginfo *info, uint64_t address)
{
	const struct unit_range *at = info->ranges.at;
	size_t i = PARTITION_POINT(k, info->ranges.count, at[k].start <= address);
	while (i-- && at[i].reach > address) {
		if (at[i].end > address)
			return &at[i];
	}
	return NULL;
}

static bool root_by_offset(struct debuginfo *info, uint64_t offset, struct die *out)
{
	Dwarf_Off next;
	size_t header_size;
	return dwarf_nextcu(info->dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0 &&
	       die_at_offset(info->dwarf, offset + header_size, out);
}

static void warn_of_split(struct debuginfo *info, const struct die *skeleton)
{
	if (!info->warned_of_split)
		log_warning("split debug info %s is missing or of another build, and not in %s.dwp",
			    skeleton_file_name(skeleton->cu), path_base(binary_path(info->bin)));
	info->warned_of_split = true;
}

bool debuginfo_unit_by_offset(struct debuginfo *info, uint64_t offset, struct unit *out)
{
	if (!root_by_offset(info, offset, &out->skeleton))
		return false;
	out->root = out->skeleton;
	if (!skeleton_file_name(out->skeleton.cu))
		return true;
	struct split_unit split;
	if (binary_open_split_unit(info->bin, out->skeleton.cu, &split))
		return die_of_unit(split.content, &out->root) &&
		       die_of_unit(split.skeleton, &out->skeleton);
	warn_of_split(info, &out->skeleton);
	return true;
}

bool raw_sections_of_split(struct debuginfo *info, uint64_t offset, struct raw_sections *out)
{
	struct die skeleton;
	if (!root_by_offset(info, offset, &skeleton) || !skeleton_file_name(skeleton.cu))
		return false;
	const struct dwo *dwo = binary_find_dwo(info->bin, skeleton.cu);
	if (!dwo) {
		warn_of_split(info, &skeleton);
		return false;
	}
	*out = (struct raw_sections){ .info = dwo->info,
				      .types = dwo->types,
				      .abbrev = dwo->abbrev,
				      .str = dwo->str,
				      .str_offsets = dwo->str_offsets,
				      .swap = debuginfo_is_swapped(info) };
	return true;
}

bool debuginfo_unit_at(struct debuginfo *info, uint64_t address, struct unit *out)
{
	if (!info->read_index)
		read_index(info);
	const struct unit_range *range = range_at(info, address);
	if (!range && !info->read_units) {
		read_units(info);
		range = range_at(info, address);
	}
	return range && debuginfo_unit_by_offset(info, range->unit, out);
}

Dwarf_Frame *debuginfo_frame_at(struct debuginfo *info, uint64_t address)
{
	/* A relocatable file's .eh_frame is not relocated, but its .debug_frame is. */
	if (!info->eh_frame && !binary_is_relocatable(info->bin))
		info->eh_frame = dwarf_getcfi_elf(binary_elf(info->bin));
	Dwarf_Frame *frame;
	if (dwarf_cfi_addrframe(info->eh_frame, address, &frame) == 0 ||
	    dwarf_cfi_addrframe(dwarf_getcfi(info->dwarf), address, &frame) == 0)
		return frame;
	return NULL;
}
