#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

struct error *error_of_kind(enum error_kind kind, const char *format, ...)
{
	struct error *error = xcalloc(1, sizeof(*error));
	va_list arguments;

	va_start(arguments, format);
	error->kind = kind;
	error->message = xvasprintf(format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_errno(const char *format, ...)
{
	int errno_value = errno;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *context = xvasprintf(format, arguments);
	va_end(arguments);

	struct error *error = error_new("%s: %s", context, strerror(errno_value));

	error->errno_value = errno_value;
	return error;
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	AUTO_FREE char *context = xvasprintf(format, arguments);
	va_end(arguments);

	AUTO_FREE char *cause = error->message;

	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

struct error *error_advise(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	AUTO_FREE char *advice = xvasprintf(format, arguments);
	va_end(arguments);

	AUTO_FREE char *cause = error->message;

	error->message = xasprintf("%s; %s", cause, advice);
	return error;
}

void error_destroy(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error);
}
