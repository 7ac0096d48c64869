#include "tracefs/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/interner.h"
#include "base/limits.h"
#include "process/process.h"

#define NAME_PREFIX "xref_"

enum {
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
	WATCHER_ATTEMPTS = 500,
	WATCHER_PAUSE_MS = 20,
};

struct error *tracefs_write(int directory_fd, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(directory_fd, path, O_WRONLY | O_APPEND | O_CLOEXEC);

	return error_prefix(fd < 0 ? error_errno("%s", path) :
				     file_write_all(fd, path, text, strlen(text)),
			    "tracefs");
}

struct error *tracefs_read(int directory_fd, const char *path, struct buffer *contents)
{
	AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);

	return error_prefix(fd < 0 ? error_errno("%s", path) :
				     file_read_rest(fd, path, 256 * MEBIBYTE, contents),
			    "tracefs");
}

/* A mount that is attached nowhere is seen by no one else, and ends with its last descriptor. */
static struct error *open_root(int *fd)
{
	if (access("/sys/kernel/tracing/instances", F_OK) == 0) {
		*fd = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
		return *fd < 0 ? error_errno("/sys/kernel/tracing") : NULL;
	}

	AUTO_CLOSE int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ||
	    (*fd = fsmount(context, FSMOUNT_CLOEXEC, 0)) < 0)
		return error_errno("cannot mount tracefs");
	return NULL;
}

/* What a live process with this pid calls its instance, or NULL. The caller frees it. */
static char *name_of_process(uint64_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu64 "/stat", pid);
	AUTO_VECTOR struct buffer status = { 0 };

	if (!succeeded(file_read(path, MEBIBYTE, &status)) || !strrchr(buffer_text(&status), ')'))
		return NULL;

	/* The second field is the comm, which can hold anything. */
	struct span fields = span_of(strrchr(buffer_text(&status), ')') + 1);
	struct span field = span_take_word(&fields);

	if (span_is(field, "Z"))
		return NULL;
	for (int number = 3; number < START_TIME_FIELD; number++)
		field = span_take_word(&fields);
	return xasprintf(NAME_PREFIX "%" PRIu64 "_%.*s", pid, SPAN_EXCERPT(field));
}

static bool is_stale(const char *name)
{
	struct span rest = span_of(name);
	uint64_t pid;
	uint64_t start_time;

	if (!span_strip_prefix(&rest, NAME_PREFIX) ||
	    !span_to_decimal(span_take_until(&rest, '_'), &pid) ||
	    !span_to_decimal(rest, &start_time))
		return false;

	AUTO_FREE char *living = name_of_process(pid);

	return !living || strcmp(living, name) != 0;
}

/* Adds the names in a directory of tracefs. */
static void list_directory(int root_fd, const char *path, struct interner *names)
{
	int fd = openat(root_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : must_allocate(fdopendir(fd));

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			interner_add_string(names, entry->d_name);
	}
	closedir(directory);
}

/* The instance goes first: that disables the events, which cannot be deleted before. */
static struct error *remove_named(int root_fd, const char *name)
{
	AUTO_FREE char *instance = xasprintf("instances/%s", name);
	AUTO_FREE char *group = xasprintf("events/%s", name);
	CLEANUP(interner_deinit) struct interner events = { 0 };

	if (unlinkat(root_fd, instance, AT_REMOVEDIR) < 0 && errno != ENOENT && errno != ENODEV)
		return error_errno("tracefs: cannot remove %s", instance);
	list_directory(root_fd, group, &events);
	for (uint32_t i = 0; i < interner_count(&events); i++) {
		AUTO_FREE char *command = xasprintf("-:%s/%s\n", name, interner_get(&events, i));

		TRY(error_prefix(tracefs_write(root_fd, "uprobe_events", command),
				 "cannot remove the events of %s", name));
	}
	return NULL;
}

void tracefs_sweep(void)
{
	CLEANUP(interner_deinit) struct interner names = { 0 };
	AUTO_CLOSE int root_fd = -1;

	/* From inside a container, the living cannot be told from the dead. */
	if (!is_in_initial_pid_namespace() || !succeeded(open_root(&root_fd)))
		return;
	list_directory(root_fd, "instances", &names);
	list_directory(root_fd, "events", &names);
	for (uint32_t i = 0; i < interner_count(&names); i++) {
		if (is_stale(interner_get(&names, i)))
			error_destroy(remove_named(root_fd, interner_get(&names, i)));
	}
}

/* Waits for the pipe's end. A byte before that says that there is nothing left to do. */
static _Noreturn void watch(const struct tracefs *tracefs, int pipe_fd)
{
	sigset_t all;
	char byte;

	/* Whatever ends xref's terminal, job or pipeline must neither reach nor wait for this. */
	setsid();
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "probe-watcher");

	int root_fd = fcntl(tracefs->root_fd, F_DUPFD, STDERR_FILENO);

	dup2(pipe_fd, STDIN_FILENO);
	root_fd = dup2(root_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	if (read(STDIN_FILENO, &byte, 1) == 1)
		_exit(0);
	/* The instance is busy until the kernel has closed the rest of xref's files. */
	for (int i = 0; i < WATCHER_ATTEMPTS && !succeeded(remove_named(root_fd, tracefs->name));
	     i++)
		poll(NULL, 0, WATCHER_PAUSE_MS);
	_exit(0);
}

static struct error *start_watcher(struct tracefs *tracefs)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno("cannot make a pipe");

	AUTO_CLOSE int reading_end = ends[0];

	tracefs->watcher_fd = ends[1];
	tracefs->watcher = fork();
	if (tracefs->watcher == 0)
		watch(tracefs, reading_end);
	return tracefs->watcher < 0 ? error_errno("cannot start the process that cleans up") : NULL;
}

struct error *tracefs_create(struct tracefs *tracefs)
{
	*tracefs = (struct tracefs){ name_of_process((uint64_t)getpid()), -1, -1, -1, -1 };
	if (!tracefs->name || !is_in_initial_pid_namespace())
		return error_new(
			"tracefs goes by the host's pids, and xref is in a container; run it "
			"on the host, or use BPF");
	TRY(open_root(&tracefs->root_fd));
	TRY(start_watcher(tracefs));

	AUTO_FREE char *path = xasprintf("instances/%s", tracefs->name);

	if (mkdirat(tracefs->root_fd, path, 0700) < 0 ||
	    (tracefs->instance_fd = openat(tracefs->root_fd, path, O_PATH | O_CLOEXEC)) < 0)
		return error_errno("tracefs: cannot create %s", path);
	return NULL;
}

struct error *tracefs_remove(struct tracefs *tracefs)
{
	struct error *error = NULL;

	if (tracefs->instance_fd >= 0) {
		close(tracefs->instance_fd);
		error = remove_named(tracefs->root_fd, tracefs->name);
	}
	/* After a failure, the watcher goes on trying. */
	if (tracefs->watcher > 0 && !error && write(tracefs->watcher_fd, "", 1) == 1)
		waitpid(tracefs->watcher, NULL, 0);
	close_descriptor(&tracefs->watcher_fd);
	close_descriptor(&tracefs->root_fd);
	free(tracefs->name);
	return error;
}
