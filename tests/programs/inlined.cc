/* Spends its time in code that is inlined three deep, and calls out of an inlined function. */
#define INLINE inline __attribute__((always_inline))

static volatile unsigned long sink;

namespace shapes
{
template <typename T> INLINE void innermost(T value)
{
	sink = sink * 31 + value;
}

struct mixer {
	INLINE void middle(unsigned long value)
	{
		innermost(value);
		sink = sink ^ value;
		innermost(value + 1);
	}
};
} // namespace shapes

static INLINE void outer(unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		shapes::mixer().middle(i);
}

__attribute__((noinline)) void holder(unsigned long count)
{
	outer(count);
	sink = 0;
}

static INLINE void inlined_caller()
{
	holder(15000000);
}

int main()
{
	inlined_caller();
	return 0;
}
