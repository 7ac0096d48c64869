#include "cli/edge_output.h"

#include <unistd.h>

struct error *edge_output_open(struct output *output, const struct invocation *invocation,
			       const char *path)
{
	if (!path)
		return error_usage("name the edge store to write with --out FILE");
	if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
		return error_usage("an edge store is binary; redirect it, or name a file");
	return output_open(output, path, &edge_store_output_kind, &invocation->outputs);
}

struct error *edge_output_commit(struct output *output, const struct edge_store *store)
{
	edge_store_write(store, output->stream);
	return output_commit(output);
}
