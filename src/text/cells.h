/* text/cells.h: printable text in the cells of a table. Widths count characters, not bytes. */
#pragma once

#include "base/text.h"

size_t cell_width(const char *text);
/* The number of bytes in the first `width` characters. */
size_t cell_prefix_size(const char *text, size_t width);

enum alignment { ALIGN_LEFT, ALIGN_RIGHT, ALIGN_RAGGED /* left, and not padded */ };

/* Pads `text` to `width`. A separator within it, if one is given, is replaced by dots. */
void cell_add(const char *text, size_t width, enum alignment alignment, const char *separator,
	      struct text *out);
/* From the byte at `start` on. */
void text_replace(struct text *text, size_t start, char from, char to);
