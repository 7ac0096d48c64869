#include "show.h"

#include "code/hint.h"
#include "commands.h"
#include "image/function_query.h"

struct show_options {
	struct graph_options graph;
};

const char *show_target_name(struct description *description, const struct instruction *instruction)
{
	struct binary_graph *graph = description->query.graph;

	if (!instruction->is_indirect && instruction->target_va == NO_ADDRESS)
		return NULL;

	struct destination to = code_image_destination(graph->image, instruction);
	uint32_t node = call_graph_node_of(graph, &to);

	if (node == NO_ID || graph->nodes.items[node].is_unknown ||
	    (node == description->node && instruction->flow != FLOW_CALL))
		return NULL;
	return call_graph_name(graph, node);
}

static void describe(struct description *description, const struct function *function)
{
	struct binary_graph *graph = description->query.graph;
	struct binary *binary = code_image_binary(graph->image);

	description->function = function;
	description->node = function_table_index(binary_functions(binary), function);
	description->hint = function->symbol ? NULL : function_hint(graph->image, function);
	description->references = references_of(graph->image, function);
	description->classes = vtables_holding(graph->image, function);
	description->callers = call_graph_callers(graph, description->node);
	description->callees = call_graph_callees(graph, description->node);
	description->listing = listing_of(binary, function);
	graph_query_check_decoding(&description->query, description->node);
}

static void description_deinit(struct description *description)
{
	free(description->hint);
	references_deinit(&description->references);
	holding_classes_deinit(&description->classes);
	free(description->callers.items);
	free(description->callees.items);
	listing_deinit(&description->listing);
	graph_query_deinit(&description->query);
}

static struct error *run(struct invocation *invocation, void *parsed)
{
	const struct show_options *options = parsed;
	CLEANUP(description_deinit) struct description description = { 0 };
	const struct function *function;

	TRY(graph_query_open(&description.query, invocation, &options->graph));
	TRY(code_require_support(invocation->target));
	TRY(function_query(invocation->target, invocation->operands.items[0], &function));
	describe(&description, function);
	(options->graph.json ? show_print_json : show_print_text)(&description);
	return NULL;
}

static const struct show_options defaults = { 0 };

const struct command show_command = {
	.name = "show",
	.summary = "Say what a function is",
	.description =
		"Shows what the binary tells about FN: the strings, source files and imports that "
		"it "
		"refers to, its C++ class, its callers and callees, and its instructions. With "
		"--profile, each instruction has its samples, and the hot loops come first.",
	.example = "xref -b rg show fn_2bd840 --profile perf.data | less",
	.operands = "FN",
	.groups = { { graph_option_specs, offsetof(struct show_options, graph) } },
	COMMAND_DEFAULTS(defaults),
	.run = run,
};
