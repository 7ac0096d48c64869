/*
 * Spends its CPU time in known places: 3 parts in heavy() and 1 in light(), both below work().
 * usage: busy [ROUNDS [THREADS]]; with ROUNDS 0, it runs until it is killed.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { STEPS = 200000, MAX_THREADS = 64 };

static volatile unsigned long sink;
static unsigned long rounds = 200;

static NOINLINE void heavy(void)
{
	for (unsigned long i = 0; i < 3UL * STEPS; i++)
		sink += i;
}

static NOINLINE void light(void)
{
	for (unsigned long i = 0; i < STEPS; i++)
		sink ^= i;
}

/* Many short calls into libc, so that some samples fall on the PLT stub. */
static NOINLINE void measure(const char *volatile text)
{
	for (unsigned long i = 0; i < STEPS / 4; i++)
		sink += strlen(text);
}

static NOINLINE void *work(void *unused)
{
	for (unsigned long round = 0; !rounds || round < rounds; round++) {
		heavy();
		light();
		measure("");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long thread_count = argc > 2 ? strtoul(argv[2], NULL, 10) % MAX_THREADS : 0;
	pthread_t threads[MAX_THREADS];

	if (argc > 1)
		rounds = strtoul(argv[1], NULL, 10);
	for (unsigned long i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	work(NULL);
	for (unsigned long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
