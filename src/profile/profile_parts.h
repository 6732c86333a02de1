/* profile/profile_parts.h: another thread can add samples to a part of a profile. A part only
 * counts the samples that are like one that it has seen. It leaves each first one as news, which
 * the whole takes in the order of the recording. So the whole comes out the same as if it had been
 * given every sample. */
#pragma once

#include "profile/profile.h"

struct profile_news;

/* Of a profile that counts no fields. `machine` is beside the whole's. */
struct profile *profile_new_part(const struct profile *whole, struct machine *machine);
/* Trades the part's news so far for `*news`, which is NULL or has been taken. */
void profile_give_news(struct profile *part, struct profile_news **news);
void profile_take_news(struct profile *whole, struct profile *part, struct profile_news *news);
void profile_news_free(struct profile_news *news); /* accepts NULL */
/* At the end, once the whole has caught up. */
void profile_absorb(struct profile *whole, const struct profile *part);
