#include "read/listed_stack.h"

#include <ctype.h>

#include "base/limits.h"

void listed_stack_deinit(struct listed_stack *stack)
{
	interner_deinit(&stack->words);
	free(stack->numbers.items);
	free(stack->frames.items);
}

static bool may_be_address(const struct listed_stack *stack, enum listed_kind kind,
			   struct span word)
{
	if (kind == LISTED_SYMBOLS || !word.length)
		return false;
	if (stack->has_bare_hex || (word.length > 2 && (word.text[1] | 0x20) == 'x'))
		return true;
	/* Where --kind promises addresses, a word that starts with a digit can be nothing else. */
	return kind != LISTED_AUTO && isdigit((unsigned char)word.text[0]);
}

/* The suffixes are those of FlameGraph's stackcollapse scripts. */
static struct frame_description describe(const struct listed_stack *stack, struct span word)
{
	enum listed_kind kind = attributor_options(stack->attributor)->listed_kind;
	struct frame_description frame = { .symbol_offset = NO_ADDRESS };

	if (span_strip_suffix(&word, "_[k]"))
		frame.path = span_of(KERNEL_PATH);
	else if (span_strip_suffix(&word, "_[j]"))
		frame.path = span_of(JIT_WITHOUT_MAP_PATH);
	if (may_be_address(stack, kind, word) && span_to_hex(word, &frame.address)) {
		frame.address_kind = kind == LISTED_STATIC ? ADDRESS_VA : ADDRESS_RUNTIME;
	} else if (word.length && !span_is(word, "[unknown]")) {
		frame.symbol = word;
		frame.is_bare_name = true;
	}
	return frame;
}

enum frame_role listed_stack_role(const struct listed_stack *stack, size_t depth)
{
	enum listed_kind kind = attributor_options(stack->attributor)->listed_kind;

	if (!depth)
		return kind == LISTED_RETURN_ADDRESSES ? ROLE_RETURN_ADDRESS : ROLE_INSTRUCTION;
	return kind == LISTED_INSTRUCTIONS ? ROLE_CALL_SITE : ROLE_RETURN_ADDRESS;
}

void listed_stack_push(struct listed_stack *stack, struct span word)
{
	/* One over the limit is enough for the attributor to refuse it. */
	if (stack->frames.count > LIMIT_STACK_DEPTH)
		return;

	uint32_t index = interner_add(&stack->words, word.text, word.length);

	if (index == stack->numbers.count) {
		struct frame_description frame = describe(stack, word);

		vector_push(&stack->numbers, attributor_describe(stack->attributor, &frame));
	}
	vector_push(&stack->frames,
		    (struct raw_frame){ stack->numbers.items[index], SPACE_DESCRIBED,
					listed_stack_role(stack, stack->frames.count) });
}
