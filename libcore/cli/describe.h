/* `xref --describe`: the command tables as JSON, from which the manual and completion are made. */
#ifndef XREF_CLI_DESCRIBE_H
#define XREF_CLI_DESCRIBE_H

#include "cli/command.h"

/* A command that another program has is only named; that program describes it. */
void describe_commands(const struct command *const *commands);

#endif
