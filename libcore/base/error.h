/*
 * Errors as values.
 *
 * A function that can fail returns `struct error *`, NULL on success. Whoever receives an error
 * owns it, and passes it on or destroys it. A message names the file, the place, the cause and the
 * way out; only cli/ prints it.
 */
#ifndef XREF_BASE_ERROR_H
#define XREF_BASE_ERROR_H

#include "base/compiler.h"

/* The values are the exit statuses that the programs end with. */
enum error_kind {
	ERROR_FAILURE = 1,
	ERROR_USAGE = 2,
	ERROR_GATE = 3,
};

struct error {
	enum error_kind kind;
	int errno_value; /* 0 unless a system call was the cause */
	char *message;
};

MUST_CHECK RETURNS_NONNULL struct error *error_of_kind(enum error_kind kind, const char *format,
						       ...) PRINTF_LIKE(2, 3);

#define error_new(...) error_of_kind(ERROR_FAILURE, __VA_ARGS__)
#define error_usage(...) error_of_kind(ERROR_USAGE, __VA_ARGS__)

/* "MESSAGE: strerror(errno)". */
MUST_CHECK RETURNS_NONNULL struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);

/* Puts "CONTEXT: " in front of the message, or "; ADVICE" behind it. Both pass NULL through. */
struct error *error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *error_advise(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

void error_destroy(struct error *error);

/* For attempts whose reason for failing does not matter. Destroys the error. */
static inline bool succeeded(struct error *error)
{
	if (!error)
		return true;
	error_destroy(error);
	return false;
}

/* Returns a callee's error to the caller. Pair it with CLEANUP() for whatever is held. */
#define TRY(call) \
	do { \
		struct error *try_error_ = (call); \
		if (try_error_) \
			return try_error_; \
	} while (0)

#endif
