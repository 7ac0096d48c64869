/*
 * xref's own corner of tracefs: an instance and a group of uprobe events, both named
 * xref_PID_STARTTIME after the process that made them.
 *
 * Unlike a BPF link, these outlive their maker. So a watcher process removes them if xref is
 * killed, and each run removes those whose maker and watcher are both dead.
 */
#ifndef XREF_TRACER_TRACEFS_TRACEFS_H
#define XREF_TRACER_TRACEFS_TRACEFS_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct tracefs {
	char *name;
	int root_fd;
	int instance_fd;

	/* Private. */
	pid_t watcher;
	int watcher_fd;
};

/* Mounts tracefs, for this process alone, if need be. tracefs_remove() is due also on failure. */
MUST_CHECK struct error *tracefs_create(struct tracefs *tracefs);

/* Every file of the instance must be closed first. */
MUST_CHECK struct error *tracefs_remove(struct tracefs *tracefs);

/* Removes what dead runs of xref left, if this user may. */
void tracefs_sweep(void);

/* Appends, for truncating uprobe_events would delete everybody's probes. */
MUST_CHECK struct error *tracefs_write(int directory_fd, const char *path, const char *text);

MUST_CHECK struct error *tracefs_read(int directory_fd, const char *path, struct buffer *contents);

#endif
