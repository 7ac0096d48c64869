/* Runs one instruction many times, and prints the CPU time of each run in ns. See traced_main.h. */
#include <time.h>

#include "traced_main.h"

enum { RUNS = 30000 };

void probed(void);
void many_calls(void);

/* The labels are where the benchmark puts its probes. */
__asm__(".text\n"
	".irp name, probed, at_push, at_mov, at_ret\n"
	".type \\name, @function\n.size \\name, 1\n.endr\n"
	"probed: .cfi_startproc\n	push %rbp\n"
	"at_push: push %rbx\n"
	"at_mov: mov %rdi, %rax\n	pop %rbx\n	pop %rbp\n"
	"at_ret: ret\n"
	".cfi_endproc\n"
	/* With its entry and its ret, that makes 1,000 probes. */
	".type many_calls, @function\n"
	"many_calls: .cfi_startproc\n	nop\n"
	".rept 499\n	call probed\n	nop\n.endr\n	ret\n"
	".cfi_endproc\n.size many_calls, . - many_calls\n");

static long cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

TRACED static long repeat(int runs)
{
	long before = cpu_time_ns();

	for (int i = 0; i < runs; i++)
		probed();
	return (cpu_time_ns() - before) / runs;
}

static long run_cost(void)
{
	return repeat(RUNS);
}

static long run_flood(void)
{
	return repeat(4 * RUNS);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "cost", run_cost },
		{ "flood", run_flood },
		{ NULL, NULL },
	};

	return run_scenario(scenarios, argc, argv);
}
