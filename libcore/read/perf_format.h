/*
 * The numbers of perf's record format. They are spelled out, and not taken from the build
 * machine's <linux/perf_event.h>, because recordings come from newer kernels and from perf itself.
 */
#ifndef XREF_READ_PERF_FORMAT_H
#define XREF_READ_PERF_FORMAT_H

#include "base/cursor.h"

/* The frames at which the kernel, and perf script too, stop unless they are told otherwise. */
enum { DEFAULT_MAX_STACK = 127 };

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_KSYMBOL = 17,
	RECORD_CALLCHAIN_DEFERRED = 22,
	/* From here on, records are perf's own, and carry no time. */
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE = 65,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum {
	EVENT_TYPE_HARDWARE = 0,
	EVENT_TYPE_SOFTWARE = 1,
	EVENT_TYPE_TRACEPOINT = 2,
};

enum {
	MISC_CPUMODE_MASK = 7,
	MISC_KERNEL = 1,
	MISC_USER = 2,
	MISC_GUEST_KERNEL = 4,
	MISC_GUEST_USER = 5,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_EXEC = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_FILTER = 1 << 15,
};

enum {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
	/* The rest, up to PERF_SAMPLE_WEIGHT_STRUCT, lie behind all that xref reads. */
	SAMPLE_KNOWN_BITS = 25,
};

enum {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
	READ_KNOWN_BITS = 5,
};

enum {
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

/* In a call chain, these say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_LOWEST ((uint64_t)-4095)

enum { RECORD_HEADER_SIZE = 8 };

struct perf_record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* with the header */
	struct cursor body;
};

/* Reads a header. The body is as long as the header claims: check `size` against what is there. */
static inline struct perf_record perf_record_at(const uint8_t *bytes, bool is_big_endian)
{
	struct cursor header = cursor_over(bytes, RECORD_HEADER_SIZE, is_big_endian);
	struct perf_record record;

	record.type = cursor_u32(&header);
	record.misc = cursor_u16(&header);
	record.size = cursor_u16(&header);
	record.body = cursor_over(bytes + RECORD_HEADER_SIZE,
				  record.size - MIN(record.size, (size_t)RECORD_HEADER_SIZE),
				  is_big_endian);
	return record;
}

#endif
