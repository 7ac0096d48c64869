/* Never run: tests write its stacks by hand, with addresses from nm and objdump. */
#define OPAQUE __attribute__((noinline, visibility("default")))

int main(int argc, char **argv);
OPAQUE int leaf(int value);
OPAQUE int middle(int value);
OPAQUE int jumper(int value);
OPAQUE int twice(int value);

static volatile int sink;
static int (*volatile pointer)(int) = leaf;

int leaf(int value)
{
	sink = value;
	return sink + sink;
}

int middle(int value)
{
	return leaf(value) + 1;
}

/* Leaves by a tail jump. */
int jumper(int value)
{
	return leaf(value + 1);
}

/* Calls itself from two sites. */
int twice(int value) // NOLINT(misc-no-recursion)
{
	if (value > 1) {
		sink = twice(value - 1);
		sink = twice(value - 2);
	}
	return sink;
}

int main(int argc, char **argv)
{
	sink = middle(argc);
	sink = jumper(argc);
	sink = pointer(argc);
	sink = twice(argc);
	return sink;
}
