/*
 * Gives kernel frames perf's names, as the pipe does. A plugin does not learn where the recorded
 * kernel was loaded, so xref's own symbols could not be checked against it.
 */
#ifndef XREF_SCRIPT_DLFILTER_KERNEL_FRAMES_H
#define XREF_SCRIPT_DLFILTER_KERNEL_FRAMES_H

#include "attribute/attributor.h"

/* Starts out zeroed. All members are private. */
struct kernel_frames {
	struct id_map by_address; /* only the kernel proper: modules and BPF programs come and go */
	struct interner answers;
	id_vector numbers; /* the attributor's, for each answer */
	struct buffer key;
};

void kernel_frames_deinit(struct kernel_frames *known);

/* Turns the kernel frames of perf's current sample into described ones. */
void kernel_frames_describe(struct kernel_frames *known, struct attributor *attributor, void *perf,
			    raw_frame_vector *frames);

#endif
