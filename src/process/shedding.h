/* process/shedding.h: keeps a live machine's memory down, however many programs come and go.
 * Symbols, debug info and the pages of files are let go, and loaded again if a new address needs
 * them. Places and their logical frames stay. */
#pragma once

#include "process/image.h"

/* As machine_shed. `tasks` tells which files are still mapped. */
void images_shed(struct images *images, struct tasks *tasks, size_t budget);
