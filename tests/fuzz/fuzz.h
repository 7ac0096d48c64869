/* What the fuzz targets share. */
#ifndef XREF_TESTS_FUZZ_H
#define XREF_TESTS_FUZZ_H

#include "tests/support/in_memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *rule)
{
	if (holds)
		return;
	fprintf(stderr, "broken rule: %s\n", rule);
	abort();
}

/* Any input may be refused, but one that is accepted must give a sound profile. */
static inline int fuzz_import(const uint8_t *data, size_t size, struct import_options options)
{
	CLEANUP(profile_deinit) struct profile profile = { 0 };

	/* The size picks among the options, so that every byte is left to the format. */
	if (size % 8 == 7)
		options.attribution.pid = (struct optional_u64){ true, 5 };
	if (succeeded(import_bytes(&profile, data, size, &options))) {
		const char *rule = profile_broken_rule(&profile);

		require(!rule, rule);
	}
	return 0;
}

#endif
