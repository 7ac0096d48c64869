#include "tracefs/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <sys/sysinfo.h>

#include "base/file.h"
#include "base/span.h"

enum {
	/* A new instance's buffers consist of single pages. */
	BUFFER_PAGE_SIZE = 4096,
	/* One CPU's share holds all of --max-events, unless there are many CPUs. */
	MAX_CPU_KIB = 8 * 1024,
	MIN_CPU_KIB = 1024,
	TOTAL_KIB = 128 * 1024,
};

struct error *trace_reader_open(struct trace_reader *reader, const struct tracefs *tracefs)
{
	unsigned int cpu_count = (unsigned int)get_nprocs_conf();
	AUTO_FREE char *size =
		xasprintf("%u", MAX(MIN(TOTAL_KIB / cpu_count, (unsigned)MAX_CPU_KIB),
				    (unsigned)MIN_CPU_KIB));

	reader->tracefs = tracefs;
	TRY(tracefs_write(tracefs->instance_fd, "trace_clock", "mono"));
	/* Only then does the buffer mark the place of a loss. */
	TRY(tracefs_write(tracefs->instance_fd, "options/overwrite", "1"));
	TRY(tracefs_write(tracefs->instance_fd, "buffer_size_kb", size));
	for (unsigned int number = 0; number < cpu_count; number++) {
		AUTO_FREE char *path = xasprintf("per_cpu/cpu%u/trace_pipe_raw", number);
		int fd = openat(tracefs->instance_fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0 && errno != ENOENT && errno != ENODEV)
			return error_errno("tracefs: %s", path);
		if (fd < 0)
			continue;
		vector_push(&reader->cpus, (struct cpu_buffer){
						   .number = number,
						   .fd = fd,
						   .page = must_allocate(kbuffer_alloc(
							   KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE)),
						   .page_bytes = xmalloc(BUFFER_PAGE_SIZE),
					   });
	}
	return NULL;
}

void trace_reader_close(struct trace_reader *reader)
{
	vector_for_each(cpu, &reader->cpus) {
		close(cpu->fd);
		kbuffer_free(cpu->page);
		free(cpu->page_bytes);
	}
	vector_deinit(&reader->cpus);
}

/* A page has room for the number of lost records only now and then; the statistics always have it.
 */
static struct error *report_overrun(struct trace_reader *reader, struct cpu_buffer *cpu,
				    const struct trace_consumer *consumer)
{
	AUTO_FREE char *path = xasprintf("per_cpu/cpu%u/stats", cpu->number);
	AUTO_VECTOR struct buffer text = { 0 };
	uint64_t overrun = cpu->overrun;

	TRY(tracefs_read(reader->tracefs->instance_fd, path, &text));
	for (struct span rest = span_of(buffer_text(&text)); rest.length;) {
		struct span line = span_take_until(&rest, '\n');

		if (span_strip_prefix(&line, "overrun:"))
			span_to_decimal(span_trim(line), &overrun);
	}
	consumer->on_loss(consumer->context, overrun - cpu->overrun);
	cpu->overrun = overrun;
	return NULL;
}

static struct error *load_page(struct trace_reader *reader, struct cpu_buffer *cpu,
			       const struct trace_consumer *consumer)
{
	ssize_t size = read(cpu->fd, cpu->page_bytes, BUFFER_PAGE_SIZE);

	/* ENODEV is for a CPU that is offline. */
	if (size < 0 && errno != EAGAIN && errno != EINTR && errno != ENODEV)
		return error_errno("tracefs: cannot read the buffer of CPU %u", cpu->number);
	if (size <= 0 || kbuffer_load_subbuffer(cpu->page, cpu->page_bytes) < 0)
		return NULL;

	bool follows_gap = kbuffer_missed_events(cpu->page) != 0;

	cpu->head.data = kbuffer_read_event(cpu->page, &cpu->head.ts);
	if (!follows_gap)
		return NULL;
	/* Threads move between CPUs, so until this record, no CPU's records tell a whole story. */
	reader->gap_end_ns = MAX(reader->gap_end_ns, cpu->head.ts);
	return report_overrun(reader, cpu, consumer);
}

static struct cpu_buffer *find_oldest(const struct trace_reader *reader)
{
	struct cpu_buffer *oldest = NULL;

	vector_for_each(cpu, &reader->cpus) {
		if (cpu->head.data && (!oldest || cpu->head.ts < oldest->head.ts))
			oldest = cpu;
	}
	return oldest;
}

struct error *trace_reader_drain(struct trace_reader *reader, uint64_t end_ns,
				 const struct trace_consumer *consumer)
{
	bool wants_more = true;

	vector_for_each(cpu, &reader->cpus) {
		if (!cpu->head.data)
			TRY(load_page(reader, cpu, consumer));
	}
	for (struct cpu_buffer *cpu;
	     wants_more && (cpu = find_oldest(reader)) && cpu->head.ts <= end_ns;) {
		cpu->head.size = kbuffer_event_size(cpu->page);
		if (cpu->head.ts < reader->gap_end_ns)
			consumer->on_loss(consumer->context, 1);
		else
			wants_more = consumer->on_record(consumer->context, &cpu->head);
		cpu->head.data = kbuffer_next_event(cpu->page, &cpu->head.ts);
		if (!cpu->head.data)
			TRY(load_page(reader, cpu, consumer));
	}
	return NULL;
}
