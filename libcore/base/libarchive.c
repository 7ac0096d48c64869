#include "base/libarchive.h"

#include <dlfcn.h>

struct libarchive libarchive;

const struct archive_ending archive_endings[] = {
	{ ".tar.bz2", ARCHIVE_FILTER_BZIP2 }, { ".tar.zst", ARCHIVE_FILTER_ZSTD },
	{ ".tar.gz", ARCHIVE_FILTER_GZIP },   { ".tar.xz", ARCHIVE_FILTER_XZ },
	{ ".tbz2", ARCHIVE_FILTER_BZIP2 },    { ".tgz", ARCHIVE_FILTER_GZIP },
	{ ".tar", ARCHIVE_FILTER_NONE },      { 0 },
};

struct error *libarchive_load(void)
{
	void *library = dlopen("libarchive.so.13", RTLD_LAZY);
	bool is_whole = library;

#define RESOLVE(name) is_whole = is_whole && (libarchive.name = dlsym(library, "archive_" #name));
	LIBARCHIVE_FUNCTIONS(RESOLVE)
#undef RESOLVE
	if (!is_whole)
		return error_new("archives need libarchive: %s; install it (Debian: libarchive13)",
				 dlerror());
	return NULL;
}

const char *libarchive_cause(struct archive *archive)
{
	const char *cause = libarchive.error_string(archive);

	return cause ? cause : "no cause given";
}
