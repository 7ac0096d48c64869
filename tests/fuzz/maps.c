/* The input is a saved maps file, and a few fixed samples are placed by it. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char samples[] = "a 5/5 1.0: e:            10004 f (/bin/sh)\n"
				      "a 5/5 2.0: e:     7f0000001000\n"
				      "a 5/5 3.0: e:                0\n";
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	CLEANUP(input_close) struct input maps;

	input_over_bytes(&maps, data, size);

	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", maps.fd);

	if (succeeded(import_bytes(&profile, samples, strlen(samples),
				   &(struct import_options){ .maps_path = path })))
		require(profile.events.items[0].amount.samples == 3, "a mapping lost a sample");
	return 0;
}
