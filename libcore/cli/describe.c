#include "cli/describe.h"

#include "base/json.h"

static void add_options(cJSON *array, const struct option_spec *specs)
{
	for (const struct option_spec *spec = specs; spec && spec->name; spec++) {
		cJSON *option = json_add_object(array, NULL);
		const char letter[] = { spec->letter, '\0' };

		json_add_text(option, "name", spec->name);
		json_add_text(option, "letter", spec->letter ? letter : NULL);
		json_add_text(option, "value", spec->value_name);
		json_add_text(option, "help", spec->help);
	}
}

static void add_command(cJSON *object, const struct command *command)
{
	json_add_text(object, "name", command->name);
	json_add_text(object, "summary", command->summary);
	json_add_text(object, "program", command->program);
	json_add_text(object, "operands", command->operands);
	json_add_text(object, "description", command->description);
	json_add_text(object, "example", command->example);

	cJSON *options = json_add_array(object, "options");

	for (size_t i = 0; i < MAX_OPTION_GROUPS; i++)
		add_options(options, command->groups[i].specs);
}

void describe_commands(const struct command *const *commands)
{
	AUTO_JSON cJSON *document = json_document();

	json_add_text(document, "version", XREF_VERSION);
	add_options(json_add_array(document, "common_options"), common_options);

	cJSON *array = json_add_array(document, "commands");

	for (; *commands; commands++)
		add_command(json_add_object(array, NULL), *commands);
	json_write(stdout, document);
}
