#include "code/source_path.h"

#include "base/memory.h"
#include "base/span.h"

bool source_path_is_standard(const char *path)
{
	static const char *const marks[] = { "library/core/", "library/alloc/", "library/std/",
					     "/rust/deps/",   "/usr/include/",	"/include/c++/" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (strstr(path, marks[i]))
			return true;
	}
	return false;
}

bool source_path_is_header(const char *path)
{
	const char *ending = strrchr(path, '.');

	return ending && ending[1] == 'h';
}

const char *source_path_in_registry(const char *path)
{
	static const char sources[] = "/registry/src/";
	const char *registry = strstr(path, sources);
	const char *slash = registry ? strchr(registry + strlen(sources), '/') : NULL;

	return slash ? slash + 1 : path;
}

/* Removes the last component and the slash before it, and returns the component. */
static struct span take_last_component(struct span *path)
{
	const char *slash = memrchr(path->text, '/', path->length);
	struct span component = span_between(slash ? slash + 1 : path->text, span_end(*path));

	path->length = slash ? (size_t)(slash - path->text) : 0;
	return component;
}

/* Cargo unpacks a crate into NAME-VERSION. */
static struct span without_version(struct span directory)
{
	for (size_t i = 1; i < directory.length; i++) {
		struct span rest = span_between(directory.text + i + 1, span_end(directory));
		uint64_t major;

		if (directory.text[i] == '-' && span_find(rest, ".") &&
		    span_to_decimal(span_take_until(&rest, '.'), &major))
			return (struct span){ directory.text, i };
	}
	return directory;
}

static struct span crate_of(struct span directories)
{
	while (directories.length) {
		if (span_is(take_last_component(&directories), "src"))
			return without_version(take_last_component(&directories));
	}
	return directories;
}

char *source_path_shorten(const char *path)
{
	struct span directories = span_of(path);
	struct span file = take_last_component(&directories);
	struct span crate = span_ends_with(file, ".rs") ? crate_of(directories) : span_of("");
	struct span parent = take_last_component(&directories);
	bool parent_tells = parent.length && parent.text[0] != '.' && !span_is(parent, "src");
	const char *tail = parent_tells ? parent.text : file.text;

	return crate.length ? xasprintf("%s (%.*s)", tail, SPAN_EXCERPT(crate)) : xstrdup(tail);
}
