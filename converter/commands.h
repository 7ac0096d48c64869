/* The offline commands, each defined in the file of its name. */
#ifndef XREF_CONVERTER_COMMANDS_H
#define XREF_CONVERTER_COMMANDS_H

#include "cli/command.h"

extern const struct command profile_import_command __attribute__((weak));
extern const struct command profile_report_command __attribute__((weak));
extern const struct command profile_info_command __attribute__((weak));
extern const struct command profile_diff_command __attribute__((weak));
extern const struct command profile_callers_command __attribute__((weak));
extern const struct command profile_callees_command __attribute__((weak));
extern const struct command profile_export_command __attribute__((weak));
extern const struct command profile_merge_command __attribute__((weak));
extern const struct command profile_symbolize_command __attribute__((weak));
extern const struct command functions_command __attribute__((weak));
extern const struct command show_command __attribute__((weak));
extern const struct command callers_command __attribute__((weak));
extern const struct command callees_command __attribute__((weak));
extern const struct command path_command __attribute__((weak));
extern const struct command match_command __attribute__((weak));
extern const struct command edges_import_command __attribute__((weak));
extern const struct command edges_show_command __attribute__((weak));
extern const struct command archive_command __attribute__((weak));
extern const struct command explain_command __attribute__((weak));

#endif
