/*
 * Numbers distinct byte strings 0, 1, 2, ... in order of first sight. It serves for text, and for
 * any key that can be laid out without padding. A zeroed interner is empty.
 */
#ifndef XREF_BASE_INTERNER_H
#define XREF_BASE_INTERNER_H

#include "base/id_map.h"
#include "base/span.h"
#include "base/vector.h"

struct interner {
	VECTOR(struct span) entries;
	struct id_map by_hash;
	VECTOR(char *) blocks;
	char *free_space;
	size_t free_size;
};

/* The id is interner_count() from before the call exactly when the bytes are new. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);

/* Returns NO_ID if the bytes were never added. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);

static inline uint32_t interner_add_string(struct interner *interner, const char *text)
{
	return interner_add(interner, text, strlen(text));
}

/* The interner's own copy, with a NUL added. It stays where it is until interner_deinit(). */
static inline const char *interner_get(const struct interner *interner, uint32_t id)
{
	return interner->entries.items[id].text;
}

/* The interner's own copy of `text`, up to any NUL in it: equal strings give equal pointers. */
static inline const char *interner_keep(struct interner *interner, struct span text)
{
	size_t length = text.length ? strnlen(text.text, text.length) : 0;

	return interner_get(interner, interner_add(interner, text.text, length));
}

static inline uint32_t interner_count(const struct interner *interner)
{
	return (uint32_t)interner->entries.count;
}

/* The first `most` strings, each on an indented new line, for a message. The caller frees it. */
char *interner_list(const struct interner *interner, uint32_t most);

/* Leaves the interner empty and ready for use again. */
void interner_deinit(struct interner *interner);

#endif
