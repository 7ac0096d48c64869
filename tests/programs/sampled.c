/* Work of known shape, for live profile. See traced_main.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "traced_main.h"

static volatile long sink;

static inline __attribute__((always_inline)) long burn(long milliseconds)
{
	struct timespec now = { 0 };

	/* By the thread's own clock, so that the shares hold on a busy machine. */
	while (now.tv_sec * 1000 + now.tv_nsec / 1000000 < milliseconds) {
		for (int i = 0; i < 500000; i++)
			sink += i;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	}
	return 0;
}

#ifdef LIBRARY

long in_late_library(void);

long in_late_library(void)
{
	return burn(200);
}

#else

TRACED static long in_main_thread(void)
{
	return burn(300);
}

TRACED static long in_child(void)
{
	return burn(100);
}

TRACED static long in_late_thread(void)
{
	return burn(100);
}

TRACED static void *late_thread(void *library)
{
	long (*in_late_library)(void) = (long (*)(void))dlsym(library, "in_late_library");

	sink = in_late_thread();
	sink = in_late_library();
	return NULL;
}

/* 300 ms in the main thread, and 100 ms each in a later thread, a later library and a child. */
TRACED static long run_work(void)
{
	pthread_t thread;

	if (fork() == 0)
		_exit((int)in_child());
	pthread_create(&thread, NULL, late_thread, dlopen("./liblate.so", RTLD_NOW));
	sink = in_main_thread();
	pthread_join(thread, NULL);
	return wait(NULL) < 0;
}

static long run_system_calls(void)
{
	for (int i = 0; i < 2000000; i++)
		sink = getppid();
	return 0;
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "work", run_work },
		{ "system_calls", run_system_calls },
		{ NULL, NULL },
	};

	return run_scenario(scenarios, argc, argv);
}

#endif
