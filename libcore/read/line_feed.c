#include "read/line_feed.h"

enum { BATCH_LINES = 1 << 16, BATCH_TEXT_SIZE = 1 << 20 };

void line_feed_init(struct line_feed *feed, struct input *input)
{
	*feed = (struct line_feed){ .reads_ahead = input_can_be_read_ahead(input),
				    .source.input = input };
}

void line_feed_stop(struct line_feed *feed)
{
	task_wait(&feed->task);
}

void line_feed_deinit(struct line_feed *feed)
{
	line_feed_stop(feed);
	known_lines_deinit(&feed->source.known);
	interner_deinit(&feed->lines);
	free(feed->batch.entries.items);
	free(feed->batch.text.items);
	free(feed->source.batch.entries.items);
	free(feed->source.batch.text.items);
}

/* A last line that lacks its newline may be cut off, so it is never taken for another. */
static bool gets_id(struct span line, bool is_unterminated)
{
	return span_starts_with(line, "\t") && !is_unterminated;
}

static void add_line(struct line_source *source, struct span line)
{
	struct line_batch *batch = &source->batch;
	uint32_t id = NO_ID;

	batch->ends_unterminated = source->input->line_is_unterminated;
	if (gets_id(line, batch->ends_unterminated)) {
		id = known_lines_find(&source->known, line);
		if (id == NO_ID)
			known_lines_add(&source->known, line, (uint32_t)source->known.count);
	}
	vector_push(&batch->entries, id != NO_ID ? id : LINE_IN_TEXT | (uint32_t)line.length);
	if (id == NO_ID)
		buffer_put(&batch->text, line.text, line.length);
}

/* A pipe's batch ends where reading on could block. */
static bool has_line_at_hand(struct input *input)
{
	struct span buffered = input_peek(input, 0);

	return S_ISREG(input->status.st_mode) || memchr(buffered.text, '\n', buffered.length);
}

static void fill_batch(void *argument)
{
	struct line_source *source = argument;
	struct line_batch *batch = &source->batch;
	id_vector *entries = &batch->entries;
	struct span line;

	entries->count = batch->text.count = 0;
	vector_reserve(entries, (size_t)BATCH_LINES + KNOWN_LINES_BATCH);
	while (entries->count < BATCH_LINES && batch->text.count < BATCH_TEXT_SIZE) {
		size_t taken = known_lines_take(&source->known, source->input,
						entries->items + entries->count);

		entries->count += taken;
		if (taken == KNOWN_LINES_BATCH)
			continue;
		if (entries->count && !has_line_at_hand(source->input))
			return;
		batch->is_last = !input_next_line(source->input, &line);
		if (batch->is_last)
			return;
		add_line(source, line);
	}
}

static void take_batch(struct line_feed *feed)
{
	struct line_batch used = feed->batch;

	if (feed->task.run)
		task_wait(&feed->task);
	else
		fill_batch(&feed->source);
	feed->batch = feed->source.batch;
	feed->source.batch = used;
	feed->next_entry = feed->next_text = 0;
	if (feed->reads_ahead && !feed->batch.is_last)
		task_start(&feed->task, fill_batch, &feed->source);
}

bool line_feed_next(struct line_feed *feed, struct span *line)
{
	const struct line_batch *batch = &feed->batch;

	while (feed->next_entry == batch->entries.count) {
		if (batch->is_last)
			return false;
		take_batch(feed);
	}
	if (line_feed_peek_repeat(feed) != NO_ID) {
		line_feed_skip_repeat(feed);
		*line = line_feed_text_of(feed, feed->id);
		return true;
	}
	*line = (struct span){ (const char *)batch->text.items + feed->next_text,
			       batch->entries.items[feed->next_entry++] & ~LINE_IN_TEXT };
	feed->next_text += line->length;
	feed->line_number++;
	feed->is_unterminated =
		batch->ends_unterminated && feed->next_entry == batch->entries.count;
	feed->id = gets_id(*line, feed->is_unterminated) ?
			   interner_add(&feed->lines, line->text, line->length) :
			   NO_ID;
	return true;
}

bool line_feed_would_wait(const struct line_feed *feed)
{
	return !feed->reads_ahead && feed->next_entry == feed->batch.entries.count &&
	       input_would_wait(feed->source.input);
}
