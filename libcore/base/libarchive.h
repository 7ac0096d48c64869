/*
 * libarchive, loaded when an archive is first met. It brings in libxml2 and ICU, so linking it
 * would triple the time of a small report. `libarchive.read_new` is archive_read_new(), and so on.
 */
#ifndef XREF_BASE_LIBARCHIVE_H
#define XREF_BASE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(error_string) X(filter_bytes) \
	X(entry_new) X(entry_free) X(entry_filetype) X(entry_hardlink) X(entry_pathname) \
	X(entry_size) X(entry_symlink) X(entry_set_mode) X(entry_set_mtime) X(entry_set_pathname) \
	X(entry_set_size) X(entry_set_symlink) \
	X(read_new) X(read_free) X(read_open_fd) X(read_next_header) X(read_header_position) \
	X(read_data) X(read_support_format_tar) X(read_support_filter_by_code) \
	X(write_new) X(write_free) X(write_open) X(write_close) X(write_header) X(write_data) \
	X(write_add_filter) X(write_set_format) X(write_set_bytes_per_block)
/* clang-format on */

struct libarchive {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name. */
#define DECLARE(name) __typeof__(archive_##name) *name;
	LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Filled by libarchive_load(). */
extern struct libarchive libarchive;

MUST_CHECK struct error *libarchive_load(void);

/* Why the last call on `archive` failed. */
const char *libarchive_cause(struct archive *archive);

struct archive_ending {
	const char *suffix;
	int filter; /* ARCHIVE_FILTER_* */
};

/* The file name endings that are read and written. The last has no suffix. */
extern const struct archive_ending archive_endings[];

#endif
