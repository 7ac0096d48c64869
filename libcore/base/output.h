/*
 * Output files that appear whole or not at all.
 *
 * Bytes go to a file without a name in the destination's directory, and output_commit() gives it
 * one. An error or a kill before that leaves the directory as it was.
 */
#ifndef XREF_BASE_OUTPUT_H
#define XREF_BASE_OUTPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/span.h"
#include "base/vector.h"

/* What is being written. An existing file of the same kind may be replaced. */
struct output_kind {
	const char *description; /* "an .xprof" */
	/* `head` is the existing file's first bytes, up to 64 KiB. */
	bool (*recognises)(struct span head);
};

/* What one run of a program may replace, and who may read its results. Starts out zeroed. */
struct output_policy {
	bool force;
	mode_t withheld_permissions;
	VECTOR(struct stat) inputs;
};

/* Protects `path` ("-" for standard input) from being replaced. A missing file is ignored. */
void output_policy_add_input(struct output_policy *policy, const char *path);

/* Keeps outputs from anyone who cannot read `path`. NULL stands for the kernel: owner only. */
void output_policy_restrict_to(struct output_policy *policy, const char *path);

void output_policy_deinit(struct output_policy *policy);

struct output {
	FILE *stream; /* write here; output_commit() reports any failure */
	char *path;

	/* Private. */
	bool is_direct; /* standard output, a pipe or a device: there is nothing to rename */
	bool replaces_file;
	char *destination; /* `path` with links resolved */
	char *temporary_path;
};

/* "-" is standard output. Fails at once if the file could not be put in place later. */
MUST_CHECK struct error *output_open(struct output *output, const char *path,
				     const struct output_kind *kind,
				     const struct output_policy *policy);

MUST_CHECK struct error *output_commit(struct output *output);

/* Discards whatever was not committed. Safe on a zeroed output. */
void output_close(struct output *output);

static inline bool output_is_stdout(const struct output *output)
{
	return output->stream == stdout;
}

/* For messages. */
static inline const char *output_name(const struct output *output)
{
	return output_is_stdout(output) ? "standard output" : output->path;
}

#endif
