/* Exceptions that pass through a traced function, and one that it catches. */
#include <stdexcept>

#include "traced_main.h"

static volatile long sink;

extern "C" {

TRACED void clean_up()
{
	sink = 0;
}

struct guard {
	~guard()
	{
		clean_up();
	}
};

TRACED long may_throw(long n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return n;
}

TRACED long passes_on(long n)
{
	guard cleans_up;

	return may_throw(n) + 1;
}

TRACED long catches(long n)
{
	try {
		return passes_on(n) + 1;
	} catch (const std::runtime_error &) {
		return -1;
	}
}
}

static long run_throw()
{
	long sum = 0;

	for (long n = 0; n < 5; n++)
		sum += catches(n);
	return sum;
}

int main(int argc, char **argv)
{
	static const scenario scenarios[] = { { "throw", run_throw }, { nullptr, nullptr } };

	return run_scenario(scenarios, argc, argv);
}
