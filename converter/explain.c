#include "commands.h"
#include "model/warning.h"

enum { TEXT_WIDTH = 76 };

static void print_wrapped(const char *paragraph)
{
	struct span rest = span_of(paragraph);
	size_t column = 0;

	for (struct span word; (word = span_take_word(&rest)).length; column += word.length + 1) {
		if (column && column + word.length > TEXT_WIDTH) {
			putchar('\n');
			column = 0;
		}
		printf("%s%.*s", column ? " " : "  ", (int)word.length, word.text);
	}
	putchar('\n');
}

static struct error *run(struct invocation *invocation, void *options)
{
	if (!invocation->operands.count) {
		for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
			puts(warning_text(warning)->code);
		return NULL;
	}

	struct span code = span_of(invocation->operands.items[0]);

	/* People paste the whole line. */
	span_strip_prefix(&code, "warning:");

	enum warning warning = warning_from_code(span_trim(code));

	if (warning == WARNING_COUNT)
		return error_new("no warning has the code \"%s\"; `xref explain` lists them",
				 invocation->operands.items[0]);

	const struct warning_text *text = warning_text(warning);

	puts(text->code);
	print_wrapped(text->explanation);
	if (text->hint)
		printf("  In short: %s.\n", text->hint);
	return NULL;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "Say what a warning means and what to do",
	.description = "Explains the warning with this code. Without a code, lists all of them.",
	.example = "xref explain unresolved_frames_preserved_by_module",
	.operands = "[CODE]",
	.run = run,
};
