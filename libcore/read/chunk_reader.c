#include "read/chunk_reader.h"

static void fill_chunks(void *argument)
{
	struct chunk_reader *reader = argument;

	for (size_t i = 0; i < CHUNKS_AHEAD; i++) {
		struct chunk *chunk = reader->filling[i];
		size_t wanted = (size_t)MIN(CHUNK_CAPACITY - CHUNK_HEADROOM, reader->remaining);
		size_t got =
			wanted ? input_read(reader->input, chunk->bytes + CHUNK_HEADROOM, wanted) :
				 0;

		chunk->size = CHUNK_HEADROOM + got;
		reader->remaining -= got;
	}
}

static void start_filling(struct chunk_reader *reader)
{
	for (size_t i = 0; i < CHUNKS_AHEAD; i++)
		reader->filling[i] = perf_queue_take_chunk(reader->queue);
	task_start(&reader->task, fill_chunks, reader);
}

static bool is_empty(const struct chunk *chunk)
{
	return chunk->size == CHUNK_HEADROOM;
}

struct chunk *chunk_reader_next(struct chunk_reader *reader)
{
	if (!reader->ready_count) {
		if (!reader->filling[0])
			start_filling(reader);
		task_wait(&reader->task);
		for (size_t i = 0; i < CHUNKS_AHEAD; i++)
			reader->ready[i] = TAKE(reader->filling[i]);
		reader->ready_count = CHUNKS_AHEAD;
		if (!is_empty(reader->ready[CHUNKS_AHEAD - 1]))
			start_filling(reader);
	}

	size_t next = CHUNKS_AHEAD - reader->ready_count;

	if (is_empty(reader->ready[next]))
		return NULL;
	reader->ready_count--;
	return TAKE(reader->ready[next]);
}

void chunk_reader_stop(struct chunk_reader *reader)
{
	task_wait(&reader->task);
	for (size_t i = 0; i < CHUNKS_AHEAD; i++) {
		perf_queue_release_chunk(reader->queue, TAKE(reader->ready[i]));
		perf_queue_release_chunk(reader->queue, TAKE(reader->filling[i]));
	}
	reader->ready_count = 0;
}
