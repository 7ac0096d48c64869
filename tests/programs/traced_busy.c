/* 64 threads that check their own arithmetic until SIGUSR1. See traced_main.h. */
#include <pthread.h>
#include <stdatomic.h>

#include "traced_main.h"

enum { THREAD_COUNT = 64 };

static atomic_bool must_stop;
static atomic_long mistakes;

TRACED static unsigned long square(unsigned long n)
{
	return n * n;
}

static unsigned long (*volatile square_by_pointer)(unsigned long) = square;

TRACED static unsigned long odd_number(unsigned long n)
{
	unsigned long larger = square(n + 1);

	return larger - square_by_pointer(n);
}

static void *work(void *argument)
{
	for (unsigned long n = 0; !must_stop; n++) {
		if (odd_number(n) != 2 * n + 1)
			mistakes++;
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREAD_COUNT];
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	announce_and_wait();
	must_stop = 1;
	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_join(threads[i], NULL);
	printf("mistakes %ld\n", (long)mistakes);
	return 0;
}
