/*
 * Whether a probe at an address would leave the target as it is.
 *
 * A probe overwrites one byte with a breakpoint. Anywhere but at the start of an instruction, that
 * corrupts the program, and decoding alone does not prove a start: hand-written assembly keeps
 * tables and text between its instructions. So an instruction must also be reached by following
 * branches from the function's entry. What only a jump table or an exception reaches is accepted
 * if the whole function decodes without a flaw.
 */
#ifndef XREF_TRACER_PLAN_SAFETY_H
#define XREF_TRACER_PLAN_SAFETY_H

#include "code/code_image.h"

/* Starts out zeroed but for `code`. */
struct safety {
	struct code_image *code;
	struct id_map proven;	/* the VAs of instructions */
	struct id_map examined; /* the start VAs of functions */
};

void safety_deinit(struct safety *safety);

/* Why there must be no probe at `va`, or NULL. */
const char *safety_objection(struct safety *safety, uint64_t va);

/* The same for an address that the user gave, with the nearest instructions if it is none. */
MUST_CHECK struct error *safety_check_given(struct safety *safety, uint64_t va);

#endif
