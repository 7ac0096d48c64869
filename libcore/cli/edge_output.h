/* The edge store that `edges import` and the perf script extension write. */
#ifndef XREF_CLI_EDGE_OUTPUT_H
#define XREF_CLI_EDGE_OUTPUT_H

#include "cli/invocation.h"
#include "model/edge_store.h"

/* Before the work starts, so that a bad path costs no time. NULL is a usage error. */
MUST_CHECK struct error *edge_output_open(struct output *output,
					  const struct invocation *invocation, const char *path);

MUST_CHECK struct error *edge_output_commit(struct output *output, const struct edge_store *store);

#endif
