/*
 * A steady workload in two versions. With -DSECOND, checksum() does more work, the functions lie
 * in another order, retired() is gone and introduced() is new.
 *
 *     two_builds ROUNDS [SHIFT]
 *
 * steady_first() and steady_second() cost the same for each step, and SHIFT moves that many of a
 * round's 1000 steps from the one to the other.
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The linker sorts these sections by name. */
#ifdef SECOND
#define PLACED(first, second) __attribute__((noinline, section(".text.sorted." #second)))
#else
#define PLACED(first, second) __attribute__((noinline, section(".text.sorted." #first)))
#endif

enum { STEP = 100, ROW_SIZE = 4096 };

static unsigned char row[ROW_SIZE];
static volatile uint64_t sink;

PLACED(1, 5) uint64_t steady_first(uint64_t state, long steps)
{
	for (long i = 0; i < steps * STEP; i++)
		state = state * UINT64_C(6364136223846793005) + 1;
	return state;
}

PLACED(2, 3) uint64_t steady_second(uint64_t state, long steps)
{
	for (long i = 0; i < steps * STEP; i++)
		state = state * UINT64_C(2862933555777941757) + 3;
	return state;
}

PLACED(3, 1) uint64_t checksum(const unsigned char *bytes, size_t size)
{
	uint64_t sum = UINT64_C(14695981039346656037);

	for (size_t i = 0; i < size; i++) {
		sum = (sum ^ bytes[i]) * UINT64_C(1099511628211);
#ifdef SECOND
		for (unsigned int pass = 0; pass < 24U + (bytes[i] & 1); pass++)
			sum = sum * 31 ^ sum >> 7;
#endif
	}
	return sum;
}

PLACED(4, 6) void fill_row(uint64_t seed)
{
	assert(seed != 0);
	for (size_t i = 0; i < ROW_SIZE; i++) {
		seed ^= seed << 13;
		seed ^= seed >> 9;
		row[i] = (unsigned char)seed;
	}
}

PLACED(5, 2) long parse_count(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 0) {
		fprintf(stderr, "not a count: %s\n", text);
		exit(2);
	}
	return count;
}

#ifdef SECOND
PLACED(0, 4) double introduced(double x)
{
	for (int i = 0; i < 2000; i++)
		x = x / 1.0001 + 0.25;
	return x;
}
#else
PLACED(6, 0) size_t retired(size_t position)
{
	size_t total = 0;

	for (int i = 0; i < 3000; i++) {
		position = (position + row[position % ROW_SIZE] + 1) % 4093;
		total += position;
	}
	return total;
}
#endif

/* Nothing tells these two apart, and nothing refers to them. */
PLACED(7, 8) int left_twin(int x)
{
	return x * 77 + 5;
}

PLACED(8, 0) int right_twin(int x)
{
	return x * 77 + 5;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? parse_count(argv[1]) : 0;
	long shift = argc > 2 ? parse_count(argv[2]) : 0;

	for (long round = 0; round < rounds; round++) {
		sink = steady_first(sink, 700 - shift);
		sink = steady_second(sink, 300 + shift);
		fill_row(sink | 1);
		sink = checksum(row, sizeof(row));
#ifdef SECOND
		sink = (uint64_t)introduced((double)round);
#else
		sink = retired(sink);
#endif
	}
	return 0;
}
