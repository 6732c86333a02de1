/* ebpf/capture_code.h: what the two files that emit a capture share. */
#pragma once

#include "ebpf/capture.h"

struct capture_code {
	const struct capture_setup *setup;
	struct code *code;
	struct label next; /* ends the step */
};

#define SPACE R6 /* the workspace */
#define CHUNK R7 /* the chunk that is being written */
#define ADDRESS R8 /* of its bytes in the thread's memory */
#define SIZE R9

#define STATE_OFFSET(self, member) \
	((self)->setup->state_offset + (int)offsetof(struct capture_state, member))
#define STATE(self, member)                                         \
	((struct cell){ SPACE, (int16_t)STATE_OFFSET(self, member), \
			(uint8_t)MIN(sizeof(((struct capture_state *)NULL)->member), 8) })

/* Points CHUNK at the piece's end. */
void emit_chunk_start(const struct capture_code *self, struct label *failed);
/* Copies SIZE bytes from ADDRESS into the chunk. */
void emit_chunk_read(const struct capture_code *self, uint32_t most, struct label *failed);
/* Adds the chunk to the piece. */
void emit_chunk_end(const struct capture_code *self, int32_t kind);
/* Lowers SIZE to what is left of the page at ADDRESS. */
void emit_limit_to_page(struct code *code);
/* R0 becomes the word at R3 in the thread's memory; 0 if that cannot be read. */
void emit_user_word(struct code *code);
/* R0 points at the thread's struct capture_notes. */
void emit_notes(const struct capture_code *self, struct label *failed);
/* Ends the step. */
void emit_next_phase(struct capture_code *self, enum capture_phase phase);

/* capture_python.c: these end the step too. */
void emit_python_start(struct capture_code *self);
void emit_python_interpreter(struct capture_code *self);
void emit_python_thread(struct capture_code *self);
void emit_python_frame(struct capture_code *self);
