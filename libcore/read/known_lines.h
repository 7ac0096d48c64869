/*
 * A number for each line of text that was seen before.
 *
 * Nearly all of perf script's gigabytes are frames that it has printed already. A line is known by
 * its hash, its length and the last digits of its address. Its text is not kept, so recognising it
 * takes one access to memory, which can overlap with those for the lines after it.
 */
#ifndef XREF_READ_KNOWN_LINES_H
#define XREF_READ_KNOWN_LINES_H

#include "base/input.h"

enum { KNOWN_LINES_BATCH = 16 };

/* Starts out zeroed. */
struct known_lines {
	struct known_line *slots;
	size_t capacity; /* a power of two, or 0 */
	size_t count;
};

void known_lines_deinit(struct known_lines *lines);

/* NO_ID if the line is new. */
uint32_t known_lines_find(const struct known_lines *lines, struct span line);

/* The line must be new. */
void known_lines_add(struct known_lines *lines, struct span line, uint32_t number);

/* Takes lines that the input has buffered, for as long as they are known, and returns how many. */
size_t known_lines_take(const struct known_lines *lines, struct input *input,
			uint32_t numbers[KNOWN_LINES_BATCH]);

#endif
