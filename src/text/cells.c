#include "text/cells.h"

static bool starts_character(char byte)
{
	return ((uint8_t)byte & 0xc0) != 0x80;
}

size_t cell_width(const char *text)
{
	size_t width = 0;
	for (; *text; text++)
		width += starts_character(*text);
	return width;
}

size_t cell_prefix_size(const char *text, size_t width)
{
	size_t size = 0;
	while (text[size] && (!starts_character(text[size]) || width--))
		size++;
	return size;
}

void cell_add(const char *text, size_t width, enum alignment alignment, const char *separator,
	      struct text *out)
{
	size_t used = width && alignment != ALIGN_RAGGED ? cell_width(text) : width;
	size_t padding = width - MIN(width, used);
	if (alignment == ALIGN_RIGHT)
		text_add_repeated(out, ' ', padding);
	size_t start = out->count;
	text_add(out, text);
	if (separator) {
		for (char *at = text_string(out) + start; (at = strstr(at, separator)); at++)
			memset(at, '.', strlen(separator));
	}
	if (alignment == ALIGN_LEFT)
		text_add_repeated(out, ' ', padding);
}

void text_replace(struct text *text, size_t start, char from, char to)
{
	for (char *at = text_string(text) + start; (at = strchr(at, from)); at++)
		*at = to;
}
