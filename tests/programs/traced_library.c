/* With -DLIBRARY a shared library, and without it the program that calls it. */
#include "traced_main.h"

long library_entry(long n);
long library_exported(long n);
long library_forward(long n);

#ifdef LIBRARY

TRACED static long library_hidden(long n)
{
	return n + 1;
}

TRACED long library_exported(long n)
{
	return n * 2;
}

/* Both reach library_exported() through the library's own PLT. */
TRACED long library_forward(long n)
{
	return library_exported(n + 1);
}

TRACED long library_entry(long n)
{
	long sum = library_hidden(n);

	return sum + library_exported(n);
}

#else

static long run_library(void)
{
	long sum = library_entry(1);

	return sum + library_forward(2);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "library", run_library }, { NULL, NULL } };

	return run_scenario(scenarios, argc, argv);
}

#endif
