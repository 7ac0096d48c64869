#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/buffer.h"

enum { BLOCK_SIZE = 64 * 1024 };

static const char *store(struct interner *interner, const void *bytes, size_t size)
{
	if (size >= interner->free_size) {
		interner->free_size = MAX(size + 1, (size_t)BLOCK_SIZE);
		interner->free_space = xmalloc(interner->free_size);
		vector_push(&interner->blocks, interner->free_space);
	}

	char *copy = interner->free_space;

	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	interner->free_space += size + 1;
	interner->free_size -= size + 1;
	return copy;
}

/* Different bytes with one hash take consecutive keys. On a miss, `*key` is the free one. */
static uint32_t find(const struct interner *interner, struct span wanted, uint64_t *key)
{
	for (*key = XXH3_64bits(wanted.text, wanted.length);; ++*key) {
		uint32_t id = id_map_get(&interner->by_hash, *key);

		if (id == NO_ID || span_equals(interner->entries.items[id], wanted))
			return id;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;

	return find(interner, (struct span){ bytes, size }, &key);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;
	uint32_t id = find(interner, (struct span){ bytes, size }, &key);

	if (id != NO_ID)
		return id;
	id = interner_count(interner);
	vector_push(&interner->entries, (struct span){ store(interner, bytes, size), size });
	id_map_put(&interner->by_hash, key, id);
	return id;
}

char *interner_list(const struct interner *interner, uint32_t most)
{
	struct buffer list = { 0 };

	for (uint32_t i = 0; i < MIN(interner_count(interner), most); i++) {
		buffer_put_text(&list, "\n  ");
		buffer_put_text(&list, interner_get(interner, i));
	}
	if (interner_count(interner) > most)
		buffer_put_text(&list, "\n  ...");
	return buffer_text(&list);
}

void interner_deinit(struct interner *interner)
{
	vector_for_each(block, &interner->blocks)
		free(*block);
	free(interner->blocks.items);
	free(interner->entries.items);
	id_map_deinit(&interner->by_hash);
	*interner = (struct interner){ 0 };
}
