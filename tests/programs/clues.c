/* Each function leaves one kind of clue about itself in a stripped binary. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define OPAQUE __attribute__((noinline, used))

static volatile int sink;

OPAQUE static void parse_row(int width)
{
	assert(width < 1000);
	sink = width;
}

OPAQUE static void parse_table(int width)
{
	parse_row(width);
	sink = 1;
}

OPAQUE static void be_nice(void)
{
	sink = getpriority(PRIO_PROCESS, 0);
}

OPAQUE static void complain(void)
{
	puts("the \033[31mrow\033[0m is longer\nthan its table");
}

OPAQUE __attribute__((cold)) static void report(const char *text)
{
	puts(text);
}

OPAQUE static void mostly_fine(int width)
{
	be_nice();
	if (width > 5000) {
		report("only the cold part says this");
		sink = 2;
		report("and this");
	}
	sink = 3;
}

OPAQUE static void *say_nothing(size_t size)
{
	return malloc(size * 3);
}

int main(int argc, char **argv)
{
	parse_table(argc);
	mostly_fine(argc);
	complain();
	free(say_nothing((size_t)argc));
	return 0;
}
