/* cmocka with what it needs included first, and assertions on errors. */
#ifndef XREF_TESTS_UNIT_H
#define XREF_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

static inline void assert_ok(struct error *error)
{
	if (error)
		fail_msg("unexpected error: %s", error->message);
}

/* Destroys the error. */
static inline void assert_error_contains(struct error *error, const char *text)
{
	if (!error || !strstr(error->message, text))
		fail_msg("expected an error with \"%s\", found: %s", text,
			 error ? error->message : "none");
	error_destroy(error);
}

#endif
