/* Expressions, as conditions and as values. The reads that are planned for one must suffice. */
#include "../support/scene.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(scene) scene = { 0 };
	scene_start(&scene);
	const char *text = arena_strndup(&scene.arena, (const char *)data, size);
	struct outcome truth;
	struct value whole, planned;
	if (error_tolerate(scene_test(&scene, text, &truth)) && !truth.reason && truth.number > 1)
		abort();
	if (error_tolerate(scene_show(&scene, text, &whole, &planned)) &&
	    strcmp(scene_text(&scene, &whole), scene_text(&scene, &planned)) != 0)
		abort();
	return 0;
}
