/* The program that `make demo` records: it counts primes in two ways, one much slower. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static NOINLINE bool is_prime(unsigned int number)
{
	for (unsigned int divisor = 2; divisor * divisor <= number; divisor++) {
		if (number % divisor == 0)
			return false;
	}
	return true;
}

static NOINLINE unsigned int count_by_division(unsigned int limit)
{
	unsigned int count = 0;

	for (unsigned int number = 2; number < limit; number++)
		count += is_prime(number);
	return count;
}

static NOINLINE unsigned int count_by_sieve(unsigned int limit)
{
	bool *is_composite = calloc(limit, sizeof(*is_composite));
	unsigned int count = 0;

	for (unsigned int number = 2; is_composite && number < limit; number++) {
		if (is_composite[number])
			continue;
		count++;
		for (unsigned int multiple = 2 * number; multiple < limit; multiple += number)
			is_composite[multiple] = true;
	}
	free(is_composite);
	return count;
}

int main(void)
{
	printf("%u primes below 3 million\n", count_by_division(3000000));
	printf("%u primes below 30 million\n", count_by_sieve(30000000));
	return 0;
}
