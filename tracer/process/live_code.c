#include "process/live_code.h"

/* Another tracer's, most likely. The kernel shares a breakpoint among all who probe there. */
enum { BREAKPOINT = 0xcc };

static bool is_patched(const struct process *process, const struct live_module *module,
		       const struct function *function)
{
	struct cursor file = binary_cursor_at(module->binary, function->start);
	size_t size = (size_t)MIN(function->end - function->start, cursor_remaining(&file));
	AUTO_FREE uint8_t *memory = xmalloc(size);

	size = process_read(process, function->start + module->slide, memory, size);
	for (size_t i = 0; i < size; i++) {
		if (memory[i] != file.position[i] && memory[i] != BREAKPOINT)
			return true;
	}
	return false;
}

enum live_code_state live_code_check(const struct live_modules *modules,
				     const struct live_module *module,
				     const struct function *function)
{
	vector_for_each(mapping, &modules->mappings) {
		if (mapping->end <= function->start + module->slide ||
		    mapping->start >= function->end + module->slide)
			continue;
		if (mapping->inode != module->code.inode)
			return LIVE_CODE_MOVED;
		if (mapping->is_writable)
			return LIVE_CODE_WRITABLE;
	}
	return is_patched(modules->process, module, function) ? LIVE_CODE_PATCHED :
								LIVE_CODE_AS_IN_FILE;
}
