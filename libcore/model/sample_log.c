#include "model/sample_log.h"

#include "base/file.h"
#include "base/limits.h"
#include "model/container.h"

enum { BLOCK_SAMPLES = 16384 };

#define SPILL_SIZE (2 * MEBIBYTE)
#define SCRATCH_NAME "scratch file for samples"

/* A block holds one column after another, because like values compress best side by side. */
enum column {
	COLUMN_EVENT,
	COLUMN_THREAD,
	COLUMN_TRUNCATION,
	COLUMN_COUNT,
	COLUMN_PERIOD,
	COLUMN_STACK,
	COLUMN_TIME,
	COLUMNS,
};

typedef struct error *packed_visitor(void *context, struct span packed);

struct walk {
	sample_visitor *visit;
	void *context;
	struct buffer block;
};

void sample_log_deinit(struct sample_log *log)
{
	if (log->spilled_size)
		close(log->scratch_fd);
	free(log->pending.items);
	free(log->packed.items);
	error_destroy(log->error);
	*log = (struct sample_log){ 0 };
}

/* Stacks count from 1, so that 0 is the empty one. */
static uint32_t stack_number(const struct sample *sample)
{
	return sample->stack + 1;
}

static void pack_pending(const struct sample_log *log, struct buffer *packed)
{
	AUTO_VECTOR struct buffer block = { 0 };
	struct buffer columns[COLUMNS] = { 0 };
	struct sample previous = { 0 };
	uint32_t newest_stack = 0;

	vector_for_each(sample, &log->pending) {
		buffer_put_varint(&columns[COLUMN_EVENT], sample->event);
		buffer_put_varint(&columns[COLUMN_THREAD], sample->thread);
		buffer_put_varint(&columns[COLUMN_TRUNCATION], sample->truncation);
		buffer_put_varint(&columns[COLUMN_COUNT], sample->count);
		buffer_put_delta(&columns[COLUMN_PERIOD], sample->period, previous.period);
		buffer_put_delta(&columns[COLUMN_STACK], stack_number(sample), newest_stack);
		buffer_put_delta(&columns[COLUMN_TIME], sample->time_ns, previous.time_ns);
		newest_stack = MAX(newest_stack, stack_number(sample));
		previous = *sample;
	}
	buffer_put_varint(&block, log->pending.count);
	for (size_t i = 0; i < COLUMNS; i++) {
		buffer_put_counted(&block, columns[i].items, columns[i].count);
		free(columns[i].items);
	}
	section_pack(packed, SAMPLE_SECTION_TAG, &block);
}

static struct error *spill(struct sample_log *log)
{
	if (!log->spilled_size)
		TRY(file_create_scratch(&log->scratch_fd));
	log->spilled_size += log->packed.count;
	return file_write_all(log->scratch_fd, SCRATCH_NAME, log->packed.items, log->packed.count);
}

static void spill_if_large(struct sample_log *log)
{
	if (log->packed.count < SPILL_SIZE)
		return;
	if (!log->error)
		log->error = spill(log);
	log->packed.count = 0;
}

void sample_log_append(struct sample_log *log, const struct sample *sample)
{
	vector_push(&log->pending, *sample);
	if (log->pending.count < BLOCK_SAMPLES)
		return;
	pack_pending(log, &log->packed);
	log->pending.count = 0;
	spill_if_large(log);
}

void sample_log_append_section(struct sample_log *log, struct span packed)
{
	buffer_put(&log->packed, packed.text, packed.length);
	spill_if_large(log);
}

static struct error *for_each_section(const struct sample_log *log, packed_visitor *visit,
				      void *context)
{
	AUTO_VECTOR struct buffer section = { 0 };
	uint8_t header[SECTION_HEADER_SIZE];
	size_t size;

	if (log->error)
		return error_new("%s", log->error->message);
	for (uint64_t offset = 0; offset < log->spilled_size; offset += size) {
		TRY(file_read_at(log->scratch_fd, SCRATCH_NAME, offset, header, sizeof(header)));
		size = section_packed_size(header);
		vector_reserve(&section, size);
		TRY(file_read_at(log->scratch_fd, SCRATCH_NAME, offset, section.items, size));
		TRY(visit(context, (struct span){ (const char *)section.items, size }));
	}
	for (size_t offset = 0; offset < log->packed.count; offset += size) {
		const char *start = (const char *)log->packed.items + offset;

		size = section_packed_size(start);
		TRY(visit(context, (struct span){ start, size }));
	}
	return NULL;
}

static struct error *damaged_block(void)
{
	return error_new("the profile's samples are damaged; import the recording again");
}

static struct error *walk_section(void *context, struct span packed)
{
	struct walk *walk = context;

	if (!section_unpack(packed, &walk->block))
		return damaged_block();

	struct cursor block = cursor_over(walk->block.items, walk->block.count, false);
	uint64_t count = cursor_varint(&block);
	struct cursor columns[COLUMNS];
	struct sample sample = { 0 };
	uint32_t newest_stack = 0;

	for (size_t i = 0; i < COLUMNS; i++)
		columns[i] = cursor_split(&block, cursor_varint(&block));
	for (; count; count--) {
		bool overran = false;

		sample.event = field_below(&columns[COLUMN_EVENT], NO_ID);
		sample.thread = field_below(&columns[COLUMN_THREAD], NO_ID);
		sample.truncation =
			(uint8_t)field_below(&columns[COLUMN_TRUNCATION], TRUNCATION_COUNT);
		sample.count = cursor_varint(&columns[COLUMN_COUNT]);
		sample.period = cursor_delta(&columns[COLUMN_PERIOD], sample.period);
		sample.stack = (uint32_t)cursor_delta(&columns[COLUMN_STACK], newest_stack) - 1;
		sample.time_ns = cursor_delta(&columns[COLUMN_TIME], sample.time_ns);
		newest_stack = MAX(newest_stack, stack_number(&sample));
		for (size_t i = 0; i < COLUMNS; i++)
			overran |= columns[i].overrun;
		if (overran)
			return damaged_block();
		TRY(walk->visit(walk->context, &sample));
	}
	return NULL;
}

struct error *sample_log_for_each(const struct sample_log *log, sample_visitor *visit,
				  void *context)
{
	struct walk walk = { visit, context };
	struct error *error = for_each_section(log, walk_section, &walk);

	free(walk.block.items);
	TRY(error);
	vector_for_each(sample, &log->pending)
		TRY(visit(context, sample));
	return NULL;
}

static struct error *write_section(void *stream, struct span packed)
{
	fwrite(packed.text, 1, packed.length, stream);
	return NULL;
}

struct error *sample_log_write(const struct sample_log *log, FILE *stream)
{
	AUTO_VECTOR struct buffer last = { 0 };

	TRY(for_each_section(log, write_section, stream));
	if (log->pending.count) {
		pack_pending(log, &last);
		fwrite(last.items, 1, last.count, stream);
	}
	return NULL;
}
