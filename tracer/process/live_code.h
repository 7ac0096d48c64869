/*
 * Whether a process still runs a function as its file has it.
 *
 * A uprobe belongs to the file. The kernel steps the file's instruction, and puts the file's byte
 * back afterwards, so a probe in code that the process has patched can wreck the patch. Where the
 * code is writable, or was moved to huge pages, the kernel silently sets no probe at all.
 */
#ifndef XREF_TRACER_PROCESS_LIVE_CODE_H
#define XREF_TRACER_PROCESS_LIVE_CODE_H

#include "process/modules.h"

enum live_code_state {
	LIVE_CODE_AS_IN_FILE,
	LIVE_CODE_PATCHED,
	LIVE_CODE_WRITABLE,
	LIVE_CODE_MOVED,
};

/* `module` is open. Code that xref may not read is taken to be unpatched. */
enum live_code_state live_code_check(const struct live_modules *modules,
				     const struct live_module *module,
				     const struct function *function);

#endif
