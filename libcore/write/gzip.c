#include "write/gzip.h"

enum {
	CHUNK_SIZE = 1 << 16,
	GZIP_WINDOW_BITS = MAX_WBITS + 16, /* zlib's way to ask for gzip's framing */
	/* Higher levels take three times as long over stacks, and save a tenth. */
	COMPRESSION_LEVEL = 3,
};

void gzip_init(struct gzip *gzip)
{
	*gzip = (struct gzip){ 0 };
	if (deflateInit2(&gzip->state, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
}

void gzip_deinit(struct gzip *gzip)
{
	deflateEnd(&gzip->state);
	free(gzip->pending.items);
	free(gzip->compressed.items);
}

static void compress_pending(struct gzip *gzip, int flush)
{
	gzip->state.next_in = gzip->pending.items;
	gzip->state.avail_in = (uInt)gzip->pending.count;
	do {
		vector_reserve(&gzip->compressed, gzip->compressed.count + CHUNK_SIZE);
		gzip->state.next_out = gzip->compressed.items + gzip->compressed.count;
		gzip->state.avail_out = CHUNK_SIZE;
		deflate(&gzip->state, flush);
		gzip->compressed.count += CHUNK_SIZE - gzip->state.avail_out;
	} while (!gzip->state.avail_out);
	gzip->pending.count = 0;
}

void gzip_pump(struct gzip *gzip)
{
	if (gzip->pending.count >= CHUNK_SIZE)
		compress_pending(gzip, Z_NO_FLUSH);
}

void gzip_finish(struct gzip *gzip)
{
	compress_pending(gzip, Z_FINISH);
}

bool gzip_starts_with(struct span head, struct span prefix)
{
	AUTO_FREE uint8_t *start = xmalloc(prefix.length);
	z_stream state = { .next_in = (Bytef *)head.text,
			   .avail_in = (uInt)head.length,
			   .next_out = start,
			   .avail_out = (uInt)prefix.length };

	if (inflateInit2(&state, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	inflate(&state, Z_NO_FLUSH);
	inflateEnd(&state);
	return !state.avail_out && memcmp(start, prefix.text, prefix.length) == 0;
}
