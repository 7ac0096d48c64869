/* The lines that perf script prints, each taken on its own. Spans point into the line. */
#ifndef XREF_READ_SCRIPT_LINE_H
#define XREF_READ_SCRIPT_LINE_H

#include "attribute/events.h"

/* "COMM PID/TID [CPU] TIME: PERIOD EVENT: PAYLOAD FRAME", of which anything may be missing. */
struct script_header {
	struct span comm; /* has no text if it is missing */
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
	uint64_t period;
	struct span event;
	struct span frame; /* the sample's address, if it has no call chain; else empty */
	/* It has a time, or an event after a thread. Without either, any line would pass. */
	bool is_certain;
};

void script_parse_header(struct span line, struct script_header *header);

/* "ADDRESS SYMBOL+0xOFFSET (MODULE)". Returns false unless it starts with an address. */
bool script_parse_frame(struct span line, struct frame_description *frame);

/* What -F +srcline and +srccode put below a frame. */
bool script_is_source_line(struct span line);

/* What perf says on standard error, which often ends up in the same file. */
bool script_is_message(struct span line);

/* "-1" is NO_TASK. */
bool script_parse_task_id(struct span word, int32_t *id);

#endif
