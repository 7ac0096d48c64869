/* Observed edges as a Graphviz graph. */
#ifndef XREF_WRITE_DOT_H
#define XREF_WRITE_DOT_H

#include "model/edge_store.h"

/* Writes the store's first `count` edges. Those that are no calls are dashed. */
void dot_write_edges(const struct edge_store *store, size_t count, FILE *stream);

#endif
