/*
 * The program of the manual's examples: a server that handles made-up requests.
 *
 *     app [MILLISECONDS]
 *
 * With -rdynamic the four functions that are not static keep their names when it is stripped.
 * With -DSECOND, checksum() does more work and its helper moves.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOT_INLINED __attribute__((noinline))

#ifdef SECOND
enum { PASSES = 6 };
#else
enum { PASSES = 1 };
#endif

enum { ROW_SIZE = 32768 };

static char row[ROW_SIZE];
static volatile uint64_t sink;

uint64_t parse_row(const char *text);
uint64_t checksum(const char *bytes, size_t size);
uint64_t handle_request(const char *path);

NOT_INLINED static uint64_t count_fields(const char *text)
{
	uint64_t fields = 1;

	for (; *text; text++)
		fields += *text == ',' || *text == '\t';
	if (fields == 1)
		fputs("a row has only one field\n", stderr);
	return fields;
}

NOT_INLINED uint64_t parse_row(const char *text)
{
	return count_fields(text) + strlen(text);
}

#ifdef SECOND
NOT_INLINED static void report_progress(uint64_t requests)
{
	if (requests == UINT32_MAX)
		printf("handled %llu requests\n", (unsigned long long)requests);
}
#endif

NOT_INLINED static uint64_t mix_bytes(uint64_t sum, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sum = (sum ^ (unsigned char)bytes[i]) * UINT64_C(1099511628211);
	if (!sum)
		fputs("the checksum has collapsed\n", stderr);
	return sum;
}

NOT_INLINED uint64_t checksum(const char *bytes, size_t size)
{
	uint64_t sum = UINT64_C(14695981039346656037);

	for (int pass = 0; pass < PASSES; pass++)
		sum = mix_bytes(sum, bytes, size);
	return ~sum;
}

NOT_INLINED static void load_row(const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i + 1 < ROW_SIZE; i++)
		row[i] = (char)(i % 16 ? path[i % length] : ',');
}

NOT_INLINED uint64_t handle_request(const char *path)
{
	load_row(path);
	return parse_row(row) ^ checksum(row, strlen(row));
}

int main(int argc, char **argv)
{
	long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;

	for (uint64_t requests = 0; clock() / (CLOCKS_PER_SEC / 1000) < milliseconds; requests++) {
		sink = handle_request(requests % 2 ? "/index.html" : "/api/rows");
#ifdef SECOND
		report_progress(requests);
#endif
	}
	return 0;
}
