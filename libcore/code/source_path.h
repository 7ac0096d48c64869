/* What can be read from the path of a source file that a compiler left in a binary. */
#ifndef XREF_CODE_SOURCE_PATH_H
#define XREF_CODE_SOURCE_PATH_H

#include "base/compiler.h"

/* Whether it belongs to Rust's standard library or the system's headers: inlined everywhere. */
bool source_path_is_standard(const char *path);

bool source_path_is_header(const char *path);

/* The rest of the path from where Cargo unpacked a crate; any other path whole. */
const char *source_path_in_registry(const char *path);

/* Its last two components, and a Rust crate: "hybrid/dfa.rs (regex-automata)". Caller frees. */
char *source_path_shorten(const char *path);

#endif
