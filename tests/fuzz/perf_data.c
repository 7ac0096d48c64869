#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool has_magic = is_perf_data((struct span){ (const char *)data, size });

	return has_magic ? fuzz_import(data, size, (struct import_options){ 0 }) : 0;
}
