/* Why a live command let go of its process. */
#ifndef XREF_TRACER_STOP_REASON_H
#define XREF_TRACER_STOP_REASON_H

enum stop_reason {
	STOP_NOT_YET,
	STOP_MAX_WINDOWS,
	STOP_MAX_EVENTS,
	STOP_DURATION,
	STOP_TARGET_EXIT,
	STOP_SIGNAL,
};

static inline const char *stop_reason_name(enum stop_reason reason)
{
	static const char *const names[] = {
		[STOP_MAX_WINDOWS] = "max_windows", [STOP_MAX_EVENTS] = "max_events",
		[STOP_DURATION] = "duration",	    [STOP_TARGET_EXIT] = "target_exit",
		[STOP_SIGNAL] = "signal",
	};

	return names[reason];
}

#endif
