/* A library for reloader.c. Build it with -DWORK=NAME. */
#ifndef WORK
#define WORK work
#endif

static volatile unsigned long sink;

static void WORK(void)
{
	for (unsigned long i = 0; i < 60000000; i++)
		sink += i;
}

void (*const plugin_work)(void) = WORK;
