/* Fetch expressions on the first line, and a start filter on the second. */
#include "plan/fetch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The backends index tables by these members, and print the name as it is. */
static void check_bounds(const struct fetch *fetch)
{
	const struct fetch_rule *rule = &fetch->rule;

	if (rule->base > SAVED_NONE || rule->depth > MAX_DEREFERENCES || rule->size > WORD_SIZE ||
	    (!rule->size && !rule->depth) || !fetch->name[0] || strpbrk(fetch->name, " \n\"\033"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_VECTOR fetch_vector fetches = { 0 };
	struct filter_rule filter;
	char *rest = text;

	error_destroy(fetch_parse_list(strsep(&rest, "\n"), size % 2, &fetches));
	vector_for_each(fetch, &fetches)
		check_bounds(fetch);
	if (rest && succeeded(fetch_parse_filter(rest, &fetches, &filter)) &&
	    filter.value >= fetches.count)
		abort();
	return 0;
}
