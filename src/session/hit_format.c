#include "session/hit_format.h"

#include <inttypes.h>

#define COMMON_SIZE 8 /* the common_* fields */
#define LOCATION_SIZE 4 /* of a __data_loc field */
#define MAX_TEXT_SIZE 32768 /* of all values: a record has at most 64 KiB */

static size_t header_size(const struct probe_plan *probe)
{
	return COMMON_SIZE + sizeof(uint64_t) * (probe->is_return ? 2 : 1);
}

const char *hit_format(struct arena *arena, const struct probe_plan *probe, uint64_t id)
{
	static const char field[] = "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n";
	bool is_return = probe->is_return;
	AUTO(text) format = { 0 };
	text_printf(&format, "name: %s\nID: %" PRIu64 "\nformat:\n", probe->name, id);
	text_printf(&format, field, "unsigned short", "common_type", (size_t)0, sizeof(uint16_t),
		    false);
	text_printf(&format, field, "unsigned char", "common_flags", (size_t)2, sizeof(uint8_t),
		    false);
	text_printf(&format, field, "unsigned char", "common_preempt_count", (size_t)3,
		    sizeof(uint8_t), false);
	text_printf(&format, field, "int", "common_pid", (size_t)4, sizeof(int32_t), true);
	text_add_char(&format, '\n');
	text_printf(&format, field, "unsigned long", is_return ? "__probe_func" : "__probe_ip",
		    (size_t)COMMON_SIZE, sizeof(uint64_t), false);
	if (is_return)
		text_printf(&format, field, "unsigned long", "__probe_ret_ip",
			    COMMON_SIZE + sizeof(uint64_t), sizeof(uint64_t), false);
	for (size_t i = 0; i < probe->value_names.count; i++)
		text_printf(&format, field, "__data_loc char[]", probe->value_names.at[i],
			    header_size(probe) + i * LOCATION_SIZE, (size_t)LOCATION_SIZE, true);
	text_printf(&format, "\nprint fmt: \"%s", is_return ? "(%lx <- %lx)" : "(%lx)");
	vec_each (name, &probe->value_names)
		text_printf(&format, " %s=%%s", *name);
	text_printf(&format, "\", %s",
		    is_return ? "REC->__probe_func, REC->__probe_ret_ip" : "REC->__probe_ip");
	vec_each (name, &probe->value_names)
		text_printf(&format, ", __get_str(%s)", *name);
	text_add_char(&format, '\n');
	return arena_strdup(arena, text_string(&format));
}

void hit_format_write(const struct probe_plan *probe, const struct record *sample, struct text *raw)
{
	const struct hit *hit = sample->sample.hit;
	const struct {
		uint16_t type, flags;
		uint32_t tid;
		uint64_t address, return_address;
	} header = { (uint16_t)sample->event->attr.config, 0, sample->tid, hit->address,
		     sample->sample.ip };
	raw->count = 0;
	text_add_bytes(raw, &header, header_size(probe));
	vec_grow_to(raw, raw->count + hit->argument_count * LOCATION_SIZE);
	for (size_t i = 0; i < hit->argument_count; i++) {
		size_t start = raw->count;
		value_add_text(raw, &hit->arguments[i]);
		if (raw->count > MAX_TEXT_SIZE) {
			raw->count = MAX(start, MAX_TEXT_SIZE);
			text_add(raw, "...");
		}
		text_add_char(raw, '\0');
		uint32_t location = (uint32_t)((raw->count - start) << 16 | start);
		memcpy(raw->at + header_size(probe) + i * LOCATION_SIZE, &location,
		       sizeof location);
	}
	/* With its 32-bit size, it fills whole words. */
	vec_grow_to(raw,
		    ROUND_UP(raw->count + sizeof(uint32_t), sizeof(uint64_t)) - sizeof(uint32_t));
}
