/* A SAMPLE record, taken apart. */
#ifndef XREF_READ_PERF_SAMPLE_H
#define XREF_READ_PERF_SAMPLE_H

#include "attribute/events.h"
#include "read/perf_events.h"

/* The cursors point into the record. */
struct perf_sample {
	uint64_t ip;
	uint64_t time_ns; /* or NO_TIME */
	uint64_t period;  /* or NO_PERIOD */
	int32_t pid;	  /* or NO_TASK */
	int32_t tid;
	struct cursor chain;	/* u64 addresses and context markers */
	struct cursor branches; /* from, to and flags */
	bool has_user_state;
	struct user_state user;
};

/* Returns false if the record is shorter than its event implies. */
bool perf_sample_parse(const struct perf_event *event, const struct perf_record *record,
		       struct perf_sample *sample);

/*
 * Appends a call chain's frames, leaf first. `space` is that of addresses before any marker.
 * Returns whether the user part was deferred to a later record, and if so sets `cookie`.
 */
bool perf_chain_to_frames(struct cursor chain, enum frame_space space, raw_frame_vector *frames,
			  uint64_t *cookie);

/* Makes the sample's own address the leaf, as it is for perf report. It may be NO_ADDRESS. */
void perf_frames_start_at(uint64_t ip, enum frame_space space, raw_frame_vector *frames);

/* Replaces the user callers in `frames` with those of an LBR call stack. */
void perf_branches_to_frames(struct cursor branches, raw_frame_vector *frames);

#endif
