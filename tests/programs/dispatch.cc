// main reaches its work only through a table of functions and through a virtual table:
//   main -> run_table -(pointer)-> table_step -> burn
//   main -> run_shape -(virtual)-> Circle::area -> burn
//   main -> run_frameless -> frameless_leaf, whose caller a frame-pointer walk skips
#include <cstdlib>
#include <unistd.h>

#define OPAQUE __attribute__((noipa))

static volatile long sink;

extern "C" OPAQUE void burn(long rounds)
{
	volatile long local = 0; // needs a frame

	for (long i = 0; i < rounds; i++)
		local = local + i;
	if (rounds < 0)
		sink = getppid();
}

extern "C" OPAQUE void table_step(long rounds)
{
	burn(rounds);
	sink = 1;
}

extern "C" OPAQUE void tail_step(long rounds)
{
	burn(rounds + 1);
}

void (*steps[])(long) = { table_step, tail_step };

extern "C" OPAQUE void run_table(int index, long rounds)
{
	steps[index](rounds);
	sink = 2;
}

struct Shape {
	virtual void area(long rounds) = 0;
	virtual int corners();
};

OPAQUE int Shape::corners()
{
	return 0;
}

struct Circle : Shape {
	void area(long rounds) override;
};

OPAQUE void Circle::area(long rounds)
{
	burn(rounds);
	sink = 3;
}

extern "C" OPAQUE void run_shape(Shape *shape, long rounds)
{
	shape->area(rounds);
	sink = 4;
}

extern "C" OPAQUE __attribute__((optimize("omit-frame-pointer"))) void frameless_leaf(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = sink + i;
}

extern "C" OPAQUE void run_frameless(long rounds)
{
	frameless_leaf(rounds);
	sink = 5;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? atol(argv[1]) : 60000000;
	Circle circle;

	run_table(0, rounds);
	run_shape(&circle, rounds);
	run_frameless(rounds);
	return 0;
}
