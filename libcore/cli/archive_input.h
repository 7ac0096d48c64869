/* The archive that lies beside a recording, and what is said of archives once it is loaded. */
#ifndef XREF_CLI_ARCHIVE_INPUT_H
#define XREF_CLI_ARCHIVE_INPUT_H

#include "cli/invocation.h"
#include "model/profile.h"

/* INPUT with an ending added, even if INPUT is a directory and ends in a slash. Caller frees. */
char *archive_path_beside(const char *input_path, const char *suffix);

/* Unless --archive was given, adds the newest INPUT.tar.* to the search, with a note. */
MUST_CHECK struct error *archive_input_pick_up(struct invocation *invocation,
					       const char *input_path);

/* Fails if an archive turned out damaged, and warns if names lack because it is another's. */
MUST_CHECK struct error *archive_input_review(struct invocation *invocation,
					      struct profile *profile);

#endif
