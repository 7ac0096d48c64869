#include "sample/sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/limits.h"

enum {
	STACK_COPY_SIZE = 16384,
	/* perf's numbers for ax to ip, and for r8 to r15. */
	UNWINDING_REGISTERS = 0xff01ff,
};

/* The smaller size is what any user may lock for each CPU (kernel.perf_event_mlock_kb). */
#define LARGE_RING_SIZE (16 * MEBIBYTE)
#define SMALL_RING_SIZE (MEBIBYTE / 2)
#define ALL_RINGS_SIZE (256 * MEBIBYTE)

static struct perf_event_attr describe_event(uint64_t frequency, enum stack_method method)
{
	bool copies_stack = method == STACKS_BY_DWARF;

	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = frequency,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       (copies_stack ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = copies_stack ? UNWINDING_REGISTERS : 0,
		.sample_stack_user = copies_stack ? STACK_COPY_SIZE : 0,
		.exclude_callchain_user = copies_stack,
		.disabled = true,
		.inherit = true,
		.freq = true,
		.sample_id_all = true,
		.mmap = true,
		.mmap2 = true,
		.build_id = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};
}

/* Gives up the kernel's side where that is not permitted, and build IDs before Linux 5.12. */
static int open_event(struct perf_event_attr *attr, uint32_t tid, int cpu)
{
	for (;;) {
		int fd =
			(int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && (errno == EACCES || errno == EPERM) && !attr->exclude_kernel)
			attr->exclude_kernel = attr->exclude_callchain_kernel = attr->exclude_hv =
				true;
		else if (fd < 0 && errno == EINVAL && attr->build_id)
			attr->build_id = false;
		else
			return fd;
	}
}

static struct error *cannot_sample(const struct sampler *sampler, const struct process *process)
{
	struct error *error = error_errno("cannot sample process %d", process->pid);

	if (error->errno_value == EACCES || error->errno_value == EPERM)
		return error_advise(error,
				    "that needs root, CAP_PERFMON, or kernel.perf_event_paranoid "
				    "at 2 or lower: run with sudo");
	if (error->errno_value == EINVAL)
		return error_advise(error,
				    "is --frequency %" PRIu64
				    " above kernel.perf_event_max_sample_rate?",
				    (uint64_t)sampler->attr.sample_freq);
	if (error->errno_value == EMFILE)
		return error_advise(error,
				    "it takes a descriptor for each thread on each CPU: raise "
				    "`ulimit -n`");
	return error;
}

static struct error *add_ring(struct sampler *sampler, int fd, size_t *size)
{
	size_t page_size = (size_t)getpagesize();

	for (;; *size /= 2) {
		void *header =
			mmap(NULL, page_size + *size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (header != MAP_FAILED) {
			vector_push(&sampler->rings,
				    (struct sampler_ring){ fd, header, page_size + *size });
			return NULL;
		}
		if (errno != EPERM || *size <= SMALL_RING_SIZE / 4)
			return error_advise(error_errno("cannot map a ring buffer"),
					    "raise `ulimit -l` or kernel.perf_event_mlock_kb");
	}
}

static struct error *open_cpu(struct sampler *sampler, const struct process *process,
			      const id_vector *tids, int cpu, size_t *ring_size)
{
	size_t ring_count = sampler->rings.count;

	vector_for_each(tid, tids) {
		int fd = open_event(&sampler->attr, *tid, cpu);

		/* The thread has exited, or the CPU is offline. */
		if (fd < 0 && (errno == ESRCH || errno == ENODEV))
			continue;
		if (fd < 0)
			return cannot_sample(sampler, process);
		vector_push(&sampler->fds, fd);
		if (sampler->rings.count == ring_count)
			TRY(add_ring(sampler, fd, ring_size));
		else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, vector_last(&sampler->rings)->fd) < 0)
			return error_errno("cannot share a ring buffer");
	}
	return NULL;
}

/* Large enough to last while a big binary's symbols are read, and within what this user may lock.
 */
static size_t first_ring_size(const struct sampler *sampler, int cpu_count)
{
	size_t size = sampler->attr.sample_stack_user ? LARGE_RING_SIZE : LARGE_RING_SIZE / 8;
	struct rlimit locked = { 0 };
	size_t total = ALL_RINGS_SIZE;

	if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
		total = MIN(total, locked.rlim_cur);
	while (size > SMALL_RING_SIZE && size * (size_t)cpu_count > total)
		size /= 2;
	return size;
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static void control_events(const struct sampler *sampler, unsigned long request)
{
	vector_for_each(fd, &sampler->fds)
		ioctl(*fd, request, 0);
}

struct error *sampler_start(struct sampler *sampler, const struct process *process,
			    uint64_t frequency, enum stack_method method,
			    struct attributor *attributor)
{
	AUTO_VECTOR id_vector tids = process_threads(process);
	int cpu_count = get_nprocs_conf();

	sampler->attr = describe_event(frequency, method);
	perf_decoder_init(&sampler->decoder, attributor);
	sampler->queue = (struct perf_queue){ &sampler->decoder, HOST_IS_BIG_ENDIAN };
	raise_descriptor_limit();

	size_t ring_size = first_ring_size(sampler, cpu_count);

	for (int cpu = 0; cpu < cpu_count; cpu++)
		TRY(open_cpu(sampler, process, &tids, cpu, &ring_size));
	if (!sampler->fds.count)
		return error_new("process %d has exited", process->pid);
	control_events(sampler, PERF_EVENT_IOC_ENABLE);
	return perf_events_add(
		&sampler->decoder.events,
		cursor_over(&sampler->attr, sizeof(sampler->attr), HOST_IS_BIG_ENDIAN),
		cursor_over(NULL, 0, HOST_IS_BIG_ENDIAN));
}

/* Copies the record at `position`, which may wrap around, to the end of the current chunk. */
static const uint8_t *copy_record(struct sampler *sampler, const struct sampler_ring *ring,
				  uint64_t position)
{
	const uint8_t *data = (const uint8_t *)ring->header + ring->header->data_offset;
	size_t offset = position % ring->header->data_size;
	size_t size = perf_record_at(data + offset, HOST_IS_BIG_ENDIAN).size;
	size_t before_end = MIN(size, ring->header->data_size - offset);

	if (!sampler->chunk || sampler->chunk->size + size > CHUNK_CAPACITY) {
		perf_queue_release_chunk(&sampler->queue, sampler->chunk);
		sampler->chunk = perf_queue_take_chunk(&sampler->queue);
	}

	uint8_t *copy = sampler->chunk->bytes + sampler->chunk->size;

	memcpy(copy, data + offset, before_end);
	memcpy(copy + before_end, data, size - before_end);
	sampler->chunk->size += size;
	return copy;
}

static struct error *drain_ring(struct sampler *sampler, const struct sampler_ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = ring->header->data_tail; tail < head;) {
		const uint8_t *bytes = copy_record(sampler, ring, tail);
		struct perf_record record = perf_record_at(bytes, HOST_IS_BIG_ENDIAN);

		tail += record.size;
		__atomic_store_n(&ring->header->data_tail, tail, __ATOMIC_RELEASE);
		if (perf_decoder_wants(record.type))
			TRY(perf_queue_push(
				&sampler->queue, sampler->chunk, bytes,
				perf_events_time_of(&sampler->decoder.events, &record)));
	}
	return NULL;
}

struct error *sampler_drain(struct sampler *sampler)
{
	vector_for_each(ring, &sampler->rings)
		TRY(drain_ring(sampler, ring));
	return perf_queue_end_round(&sampler->queue);
}

struct error *sampler_finish(struct sampler *sampler)
{
	control_events(sampler, PERF_EVENT_IOC_DISABLE);
	TRY(sampler_drain(sampler));
	TRY(perf_queue_flush(&sampler->queue, UINT64_MAX));
	return perf_decoder_finish(&sampler->decoder);
}

void sampler_deinit(struct sampler *sampler)
{
	vector_for_each(ring, &sampler->rings)
		munmap(ring->header, ring->mapped_size);
	vector_for_each(fd, &sampler->fds)
		close(*fd);
	free(sampler->rings.items);
	free(sampler->fds.items);
	perf_queue_release_chunk(&sampler->queue, sampler->chunk);
	perf_queue_deinit(&sampler->queue);
	perf_decoder_deinit(&sampler->decoder);
}
