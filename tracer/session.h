/* One trace from attaching to detaching: picks a backend, and feeds its hits to the builder. */
#ifndef XREF_TRACER_SESSION_H
#define XREF_TRACER_SESSION_H

#include "backend.h"

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_TRACEFS,
};

struct session {
	struct attachment attachment;
	enum backend_choice choice;
	uint64_t duration_ns; /* 0 for no limit */
	struct window_builder *builder;
	struct warning_set *warnings;

	/* Set by session_run(). */
	const char *backend_name;
	enum stop_reason stop;
	uint64_t elapsed_ns;
};

/* Prints the probe_ready line. However it ends, the probes are gone when it returns. */
MUST_CHECK struct error *session_run(struct session *session);

/* After is_instruction_refusal(): adds the VAs that are to blame, found by halving the plan. */
MUST_CHECK struct error *session_find_refused(const struct session *session,
					      struct id_map *refused);

#endif
