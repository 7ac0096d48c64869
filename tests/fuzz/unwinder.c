/*
 * One sample through the unwinder. The input is a few words of stack, then an .eh_frame: either a
 * whole one, or just the instructions of one that describes all of the code.
 */
#include "attribute/attributor.h"
#include "tests/fuzz/fuzz.h"

enum { STACK_WORDS = 32, REGISTER_COUNT = 20, PERF_REGISTER_IP = 8 };
enum { BASE = 0x10000, STACK = 0x70000, CODE_SIZE = 128 };

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

struct file_head {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	char names[32];
	uint8_t code[CODE_SIZE];
};

#define CODE_START offsetof(struct file_head, code)

static void put_description(struct buffer *file, size_t instructions_size)
{
	/* Version 1, no augmentation, the return address at CFA - 8, and the CFA at rsp + 8. */
	static const uint8_t common[] = { 16, 0,    0,	0,    0, 0, 0,	  0, 1, 0,
					  1,  0x78, 16, 0x0c, 7, 8, 0x90, 1, 0, 0 };

	buffer_put(file, common, sizeof(common));
	buffer_put_u32(file, (uint32_t)(20 + instructions_size));
	buffer_put_u32(file, sizeof(common) + 4);
	buffer_put_u64(file, CODE_START);
	buffer_put_u64(file, CODE_SIZE);
}

static struct binary *make_binary(struct cursor input)
{
	struct buffer file = { 0 };
	struct binary *binary = NULL;

	vector_extend_to(&file, sizeof(struct file_head), 0);
	if (cursor_u8(&input))
		put_description(&file, cursor_remaining(&input));
	buffer_put(&file, input.position, cursor_remaining(&input));

	struct file_head head = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			      EV_CURRENT },
			    ET_DYN,
			    EM_X86_64,
			    EV_CURRENT,
			    .e_phoff = offsetof(struct file_head, segment),
			    .e_shoff = offsetof(struct file_head, sections),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 2 },
		.segment = { PT_LOAD, PF_R | PF_X, .p_filesz = file.count, .p_memsz = file.count },
		.sections = { [1] = { 1, SHT_PROGBITS, SHF_ALLOC, sizeof(head), sizeof(head),
				      file.count - sizeof(head) },
			      [2] = { 11, SHT_STRTAB,
				      .sh_offset = offsetof(struct file_head, names),
				      .sh_size = sizeof(head.names) } },
		.names = SECTION_NAMES,
	};

	/* Every address in it follows a call. */
	memset(head.code, 0xe8, sizeof(head.code));
	memcpy(file.items, &head, sizeof(head));
	require(succeeded(binary_from_memory(file.items, file.count, "fuzzed", &binary)),
		"the headers are sound");
	return binary;
}

/* One byte makes a word that points into the code or into the stack. */
static uint64_t next_pointer(struct cursor *input)
{
	uint64_t byte = cursor_u8(input);

	return byte < CODE_SIZE ? BASE + CODE_START + byte : STACK + (byte - CODE_SIZE) * 4;
}

static void unwind(struct attributor *attributor, const uint64_t *stack)
{
	uint64_t registers[REGISTER_COUNT];
	AUTO_VECTOR raw_frame_vector frames = { 0 };

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers[i] = i == PERF_REGISTER_IP ? stack[0] : STACK;

	struct user_state user = {
		.is_64_bit = true,
		.register_mask = 0xff0fff,
		.registers = cursor_over(registers, sizeof(registers), HOST_IS_BIG_ENDIAN),
		.stack = cursor_over(stack, STACK_WORDS * sizeof(*stack), HOST_IS_BIG_ENDIAN),
	};
	struct raw_sample sample = { .count = 1,
				     .pid = 1,
				     .tid = 1,
				     .frames = &frames,
				     .user = &user,
				     .event = profile_add_event(attributor_profile(attributor),
								NULL) };

	require(succeeded(attributor_add_sample(attributor, &sample)) && frames.count,
		"a sample always keeps its leaf");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size, false);
	uint64_t stack[STACK_WORDS];

	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = next_pointer(&input);

	CLEANUP(binary_destroyp) struct binary *binary = make_binary(input);
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	struct locator *locator = locator_create(&(struct search_options){ 0 });
	struct attributor *attributor = attributor_create(
		&profile, locator, "fuzzed",
		&(struct attribution_options){ .target = binary, .base = { true, BASE } });

	unwind(attributor, stack);
	attributor_destroy(attributor);
	locator_destroy(locator);
	return 0;
}
