/* A gzip stream, written as its contents come. */
#ifndef XREF_WRITE_GZIP_H
#define XREF_WRITE_GZIP_H

#include <zlib.h>

#include "base/buffer.h"
#include "base/span.h"

/* Cannot move. */
struct gzip {
	struct buffer pending;	  /* put the contents here, and call gzip_pump() now and then */
	struct buffer compressed; /* may be emptied at any time */
	z_stream state;
};

void gzip_init(struct gzip *gzip);
void gzip_deinit(struct gzip *gzip);

/* Compresses what is pending, once there is enough of it. */
void gzip_pump(struct gzip *gzip);
void gzip_finish(struct gzip *gzip);

/* Whether `head` is the start of a gzip stream whose contents start with these bytes. */
bool gzip_starts_with(struct span head, struct span prefix);

#endif
