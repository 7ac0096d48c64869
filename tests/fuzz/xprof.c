/* The input is unpacked sections, which get their checksums here so that mutations get past them.
 */
#include "model/profile_file.h"
#include "tests/fuzz/fuzz.h"

static struct error *ignore(void *context, const struct sample *sample)
{
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_VECTOR struct buffer file = container_from_sections(&xprof_format, data, size);
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	CLEANUP(input_close) struct input input;

	input_over_bytes(&input, file.items, file.count);
	if (succeeded(profile_read(&profile, &input)) &&
	    succeeded(profile_for_each_sample(&profile, ignore, NULL))) {
		const char *rule = profile_broken_rule(&profile);

		require(!rule, rule);
	}
	return 0;
}
