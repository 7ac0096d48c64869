#include "cli/help.h"

#include "base/span.h"

enum { MAX_COMPARED_LENGTH = 40 };

void help_print_command(const struct command *command, const struct argp *parser)
{
	AUTO_FREE char *name = xasprintf("xref %s", command->name);
	struct argp described = *parser;

	described.doc = command->description;
	argp_help(&described, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_PRE_DOC | ARGP_HELP_LONG,
		  name);
	puts("\nExample:");
	for (struct span rest = span_of(command->example); rest.length;) {
		struct span line = span_take_until(&rest, '\n');

		printf("  %.*s\n", (int)line.length, line.text);
	}
}

static bool is_in_family(const struct command *command, struct span family)
{
	struct span name = span_of(command->name);

	return !family.length || span_equals(span_take_word(&name), family);
}

static void print_list(const struct command *const *commands, struct span family, FILE *stream)
{
	fputs("Usage: xref [-b BINARY] COMMAND [OPTION...]\n"
	      "Turns perf's stacks into functions, also in stripped binaries.\n\n",
	      stream);
	for (; *commands; commands++) {
		if (is_in_family(*commands, family))
			fprintf(stream, "  %-19s %s\n", (*commands)->name, (*commands)->summary);
	}
	fputs("\nExample:\n  perf record -g -- ./program\n  xref profile report perf.data\n\n"
	      "`xref COMMAND --help` describes a command, and `xref --version` gives the "
	      "version.\n",
	      stream);
}

/* Levenshtein's distance. */
static size_t edit_distance(struct span a, struct span b)
{
	size_t row[MAX_COMPARED_LENGTH + 1];

	b.length = MIN(b.length, (size_t)MAX_COMPARED_LENGTH);
	for (size_t j = 0; j <= b.length; j++)
		row[j] = j;
	for (size_t i = 1; i <= a.length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b.length; j++) {
			size_t substituted = diagonal + (a.text[i - 1] != b.text[j - 1]);
			size_t shifted = MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN(substituted, shifted);
		}
	}
	return row[b.length];
}

/* People mistype a command, follow a mistyped one with an operand, or leave out its first word. */
static size_t distance_to(const struct command *command, struct span typed)
{
	struct span name = span_of(command->name);
	size_t whole = edit_distance(name, typed);
	size_t by_first_word = edit_distance(span_take_last_word(&name), span_take_word(&typed));

	return MIN(whole, by_first_word);
}

static struct error *unknown_command(const struct command *const *commands, const char *typed)
{
	const struct command *closest = NULL;
	size_t least = strlen(typed) > 4 ? 3 : 2;

	for (; *commands; commands++) {
		size_t distance = distance_to(*commands, span_of(typed));

		if (distance < least) {
			least = distance;
			closest = *commands;
		}
	}
	if (closest)
		return error_usage("unknown command \"%s\"; did you mean \"%s\"?", typed,
				   closest->name);
	return error_usage("unknown command \"%s\"; `xref --help` lists the commands", typed);
}

struct error *help_without_command(const struct command *const *commands, const char *typed,
				   bool wants_help)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (is_in_family(*command, span_of(typed))) {
			print_list(commands, span_of(typed), wants_help ? stdout : stderr);
			return wants_help ? NULL : error_usage("choose one of these commands");
		}
	}
	return unknown_command(commands, typed);
}
