/* process/hotspot.h: rules for unwinding the code that a running HotSpot JVM has generated.
 * Its compilers use the frame pointer as any other register, so that a walk by frame pointers ends
 * early or, worse, skips to an older frame. But each piece of code has a header with the size of
 * its frame, and the JVM exports tables that say where such things are. */
#pragma once

#include "binary/binary.h"
#include "unwind/rule.h"

struct hotspot;

/* `jvm` is libjvm.so, loaded `bias` above its own addresses; or NULL. It never fails: what cannot
 * be read of the process, which is never stopped, gives RULE_UNKNOWN. */
struct hotspot *hotspot_open(uint32_t pid, struct binary *jvm, uint64_t bias);
void hotspot_free(struct hotspot *hotspot); /* accepts NULL */

/* Whether it was started with -XX:+PreserveFramePointer. */
bool hotspot_keeps_frame_pointers(const struct hotspot *hotspot);
/* Never NULL. It lasts as long as `hotspot`, but the address may get other code. */
const struct rule *hotspot_rule(struct hotspot *hotspot, uint64_t address);
