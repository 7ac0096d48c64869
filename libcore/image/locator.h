/*
 * Finds the file that a recording speaks of, and proves that it is the same one.
 *
 * A path is only a place to look. A candidate is accepted on its build ID or content hash; where
 * the recording has neither, on the best evidence there is, and the result says which it was.
 */
#ifndef XREF_IMAGE_LOCATOR_H
#define XREF_IMAGE_LOCATOR_H

#include "image/binary.h"

/* All optional. The strings must outlive the locator. */
struct search_options {
	const char *symfs;
	string_vector debug_dirs;
	const char *buildid_dir;
	const char *archive;
	const char *kallsyms;
};

/* What a recording says about a file. Everything but the path may be zero, for unknown. */
struct file_claim {
	const char *path;
	struct identity identity;
	uint64_t inode;
	uint64_t inode_generation;
	uint64_t recording_end_ns; /* wall-clock time: a file written later is another file */
	int32_t pid;		   /* a process that had it mapped, and may still have */
	bool is_deleted;	   /* the path was gone already when it was recorded */
	bool ran_on_this_kernel;   /* so its vdso is ours */
};

/* Why a file was taken for the recorded one, weakest first. These values are stored in files. */
enum evidence {
	EVIDENCE_NOT_FOUND = 0,
	EVIDENCE_OTHER_BUILD = 1, /* something was there, and was refused */
	EVIDENCE_NOT_PERMITTED = 2,
	EVIDENCE_PATH = 3,
	EVIDENCE_INODE = 4,
	EVIDENCE_CONTENT_HASH = 5,
	EVIDENCE_BUILD_ID = 6,
};

const char *evidence_name(enum evidence evidence);

struct locator;

struct locator *locator_create(const struct search_options *options);
void locator_destroy(struct locator *locator);
const struct search_options *locator_options(const struct locator *locator);

/*
 * Every binary that the functions below return belongs to the locator, and a file that is reached
 * twice is the same binary, so its function table is built once.
 */

/* A binary that the user named: a path, else a name on PATH. Later searches consider it too. */
MUST_CHECK struct error *locator_open_named(struct locator *locator, const char *name,
					    struct binary **binary);

/* Whatever ELF file is at `path`, unchecked. */
MUST_CHECK struct error *locator_open_path(struct locator *locator, const char *path,
					   struct binary **binary);

/* Returns NULL if no acceptable file was found. */
struct binary *locator_find(struct locator *locator, const struct file_claim *claim,
			    enum evidence *evidence);

/* Why `binary` may, or may not, be taken for the claimed file. */
enum evidence locator_weigh(const struct locator *locator, struct binary *binary,
			    const struct file_claim *claim);

/*
 * Opens a member ("elf", "debug", "vdso" or "kallsyms") of an entry in perf's build-id caches.
 * Returns a descriptor and its path, both the caller's, or -1.
 */
int locator_open_cached(struct locator *locator, const struct identity *identity,
			const char *member, char **path);

/* The same member as a binary, unchecked; or NULL. */
struct binary *locator_open_cached_binary(struct locator *locator, const struct identity *identity,
					  const char *member);

/* Opens the perf-PID.map at `path`, as process `pid` sees it. Returns a descriptor, or -1. */
int locator_open_jit_map(struct locator *locator, const char *path, int32_t pid);

/* DIRECTORY/.build-id/xx/restSUFFIX. The caller frees it. */
char *build_id_path(const char *directory, const struct identity *identity, const char *suffix);

#endif
