/* Sorting and searching arrays of structures whose first member is a uint64_t key. */
#ifndef XREF_BASE_SORT_H
#define XREF_BASE_SORT_H

#include <string.h>

#include "base/compiler.h"

/* A stable radix sort: several times faster than qsort() on symbol tables and timestamps. */
void sort_by_key(void *items, size_t count, size_t item_size);

static inline uint64_t key_at(const void *items, size_t index, size_t item_size)
{
	uint64_t key;

	memcpy(&key, (const char *)items + index * item_size, sizeof(key));
	return key;
}

/* How many of the sorted items have a key of at most `key`. */
static inline size_t count_keys_up_to(const void *items, size_t count, size_t item_size,
				      uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (key_at(items, middle, item_size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define vector_sort_by_key(vector) \
	sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items))
#define vector_count_keys_up_to(vector, key) \
	count_keys_up_to((vector)->items, (vector)->count, sizeof(*(vector)->items), (key))

#endif
