/*
 * Samples a process's threads with perf_event_open(), and passes the kernel's records to the same
 * decoder that reads a perf.data.
 *
 * As in perf, there is an event for each thread on each CPU, because only such events are
 * inherited by later threads. Those of one CPU share a ring buffer.
 */
#ifndef XREF_TRACER_SAMPLE_SAMPLER_H
#define XREF_TRACER_SAMPLE_SAMPLER_H

#include <linux/perf_event.h>

#include "process/process.h"
#include "read/perf_queue.h"

enum stack_method {
	STACKS_BY_FRAME_POINTERS,
	STACKS_BY_DWARF,
};

struct sampler_ring {
	int fd; /* the event that it belongs to */
	struct perf_event_mmap_page *header;
	size_t mapped_size;
};

/* Starts out zeroed. */
struct sampler {
	struct perf_event_attr attr; /* with `exclude_kernel` where no more is permitted */

	/* Private. */
	VECTOR(int) fds;
	VECTOR(struct sampler_ring) rings;
	struct perf_decoder decoder;
	struct perf_queue queue;
	struct chunk *chunk;
};

/* Starts sampling. The structure must then stay where it is. */
MUST_CHECK struct error *sampler_start(struct sampler *sampler, const struct process *process,
				       uint64_t frequency, enum stack_method method,
				       struct attributor *attributor);

/* Empties the ring buffers, and decodes what is known to be in order. */
MUST_CHECK struct error *sampler_drain(struct sampler *sampler);

/* Stops sampling, and decodes the rest. */
MUST_CHECK struct error *sampler_finish(struct sampler *sampler);

void sampler_deinit(struct sampler *sampler);

#endif
