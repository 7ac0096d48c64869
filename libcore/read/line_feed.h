/*
 * The lines of an input, with those that start with a tab numbered: equal lines get equal ids.
 *
 * Reading, splitting and recognising lines is half of the work for a large text. For a file, it is
 * done a batch ahead, on another thread. That thread has the input to itself until the feed stops.
 */
#ifndef XREF_READ_LINE_FEED_H
#define XREF_READ_LINE_FEED_H

#include "base/interner.h"
#include "base/task.h"
#include "read/known_lines.h"

struct line_batch {
	/* For each line its id if it was seen before, else LINE_IN_TEXT and its length. */
	id_vector entries;
	struct buffer text;
	bool is_last;
	bool ends_unterminated;
};

#define LINE_IN_TEXT (UINT32_C(1) << 31)

/* What only the thread that reads may touch. It has cache lines of its own. */
struct line_source {
	_Alignas(128) struct input *input;
	struct known_lines known;
	struct line_batch batch;
};

struct line_feed {
	/* About the line that was taken last. */
	uint64_t line_number;
	uint32_t id; /* NO_ID if it has none */
	bool is_unterminated;

	/* Private. */
	bool reads_ahead;
	struct line_batch batch;
	size_t next_entry;
	size_t next_text;
	struct interner lines; /* the text of each id */
	struct task task;
	struct line_source source;
};

/* The feed must then stay where it is. */
void line_feed_init(struct line_feed *feed, struct input *input);
void line_feed_deinit(struct line_feed *feed);

/* Gives the input back. More of it may have been read than was taken. */
void line_feed_stop(struct line_feed *feed);

/* As input_next_line(). */
bool line_feed_next(struct line_feed *feed, struct span *line);

/* As input_would_wait(). */
bool line_feed_would_wait(const struct line_feed *feed);

/* The id of the next line if that is at hand and a repeat; else NO_ID. */
static inline uint32_t line_feed_peek_repeat(const struct line_feed *feed)
{
	const id_vector *entries = &feed->batch.entries;
	uint32_t entry =
		feed->next_entry < entries->count ? entries->items[feed->next_entry] : NO_ID;

	return entry & LINE_IN_TEXT ? NO_ID : entry;
}

/* Takes the repeat that was peeked at. */
static inline void line_feed_skip_repeat(struct line_feed *feed)
{
	feed->id = feed->batch.entries.items[feed->next_entry++];
	feed->line_number++;
}

static inline struct span line_feed_text_of(const struct line_feed *feed, uint32_t id)
{
	return feed->lines.entries.items[id];
}

#endif
