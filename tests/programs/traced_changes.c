/* Runs code that is not what its files and mappings first showed. See traced_main.h. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "traced_main.h"

enum { PAGE = 4096, JUMP_OPCODE = 0xe9, JUMP_LENGTH = 5 };

static volatile long sink;

long changed(long n);

/* On a page of its own, and long enough to take a jump. */
__asm__(".text\n.balign 4096\n.type changed, @function\nchanged: .cfi_startproc\n"
	"	push %rbx\n	lea 1(%rdi), %rax\n	pop %rbx\n	ret\n"
	".cfi_endproc\n.size changed, . - changed\n.balign 4096\n");

TRACED static long replacement(long n)
{
	return n * 100;
}

TRACED static long call_through(long (*function)(long), long n)
{
	return sink = function(n);
}

static uint8_t *code_of(long (*function)(long))
{
	uint8_t *code;

	memcpy(&code, &function, sizeof(code));
	return code;
}

static void protect(int access)
{
	if (mprotect(code_of(changed), PAGE, PROT_READ | PROT_EXEC | access) < 0)
		abort();
}

/* As hooking libraries and live patches do. */
static void patch(void)
{
	uint8_t *code = code_of(changed);
	int32_t distance = (int32_t)(code_of(replacement) - code - JUMP_LENGTH);

	protect(PROT_WRITE);
	code[0] = JUMP_OPCODE;
	memcpy(code + 1, &distance, sizeof(distance));
	protect(0);
}

/* As programs do that put their code on huge pages. */
static void move(void)
{
	uint8_t copy[PAGE];

	memcpy(copy, code_of(changed), PAGE);
	if (mmap(code_of(changed), PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == MAP_FAILED)
		abort();
	memcpy(code_of(changed), copy, PAGE);
	protect(0);
}

static long call_library(void *library)
{
	long (*const *function)(long) = dlsym(library, "library_function");

	return call_through(*function, 1);
}

/* The second library gets the first one's addresses. */
static int swap_libraries(void)
{
	void *library = dlopen("./first.so", RTLD_NOW);

	announce_and_wait();
	call_library(library);
	dlclose(library);
	call_library(dlopen("./second.so", RTLD_NOW));
	announce_and_wait();
	return 0;
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "swapped") == 0)
		return swap_libraries();
	if (strcmp(argv[1], "patched") == 0)
		patch();
	else if (strcmp(argv[1], "moved") == 0)
		move();
	else
		protect(PROT_WRITE);
	announce_and_wait();
	printf("result %ld\n", call_through(changed, 2));
	return 0;
}
