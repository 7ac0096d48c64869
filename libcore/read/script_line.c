#include "read/script_line.h"

enum {
	/* A comm has at most eight words, and the fields up to the event are seven more. */
	MAX_HEADER_WORDS = 16,
	MAX_COMM_LENGTH = 15,
	/* perf pads these two fields, which tells them from other numbers. Both include a space. */
	PERIOD_WIDTH = 11,
	ADDRESS_WIDTH = 17,
};

struct words {
	struct span line;
	struct span items[MAX_HEADER_WORDS];
	size_t count;
};

bool script_parse_task_id(struct span word, int32_t *id)
{
	uint64_t number = 0;
	bool is_none = span_is(word, "-1");

	if (!is_none && (!span_to_decimal(word, &number) || number > INT32_MAX))
		return false;
	*id = is_none ? NO_TASK : (int32_t)number;
	return true;
}

static bool parse_thread(struct span word, int32_t *pid, int32_t *tid)
{
	if (!span_find(word, "/"))
		return script_parse_task_id(word, tid);
	return script_parse_task_id(span_take_until(&word, '/'), pid) &&
	       script_parse_task_id(word, tid);
}

static bool is_thread(struct span word)
{
	int32_t unused;

	return parse_thread(word, &unused, &unused);
}

static bool is_number(struct span word)
{
	uint64_t unused;

	return span_to_decimal(word, &unused);
}

static bool is_cpu(struct span word)
{
	int32_t unused;

	return span_strip_prefix(&word, "[") && span_strip_suffix(&word, "]") &&
	       (script_parse_task_id(word, &unused) || span_is(word, "-01"));
}

static bool parse_time(struct span word, uint64_t *time_ns)
{
	return span_strip_suffix(&word, ":") && memchr(word.text, '.', word.length) &&
	       span_to_nanoseconds(word, time_ns);
}

/* With the blanks before it. */
static size_t field_width(struct span line, struct span word)
{
	const char *start = word.text;

	while (start > line.text && is_blank(start[-1]))
		start--;
	return (size_t)(span_end(word) - start);
}

/* Reads "COMM THREAD [CPU]" from the first `count` words, backwards: a comm can hold anything. */
static void parse_owner(const struct words *words, size_t count, struct script_header *header)
{
	const struct span *items = words->items;

	/* -F +misc puts a letter or two before the time. */
	if (count >= 3 && items[count - 1].length <= 2 &&
	    strchr("KUHGg", items[count - 1].text[0]) &&
	    (is_cpu(items[count - 2]) || is_thread(items[count - 2])))
		count--;
	if (count && is_cpu(items[count - 1]))
		count--;
	if (count && is_thread(items[count - 1]))
		parse_thread(items[--count], &header->pid, &header->tid);
	if (count)
		header->comm = span_between(items[0].text, span_end(items[count - 1]));
}

static bool is_period(const struct words *words, size_t index)
{
	const struct span *items = words->items;

	if (!is_number(items[index]))
		return false;
	if (index && (is_cpu(items[index - 1]) ||
		      (is_thread(items[index - 1]) && !is_number(items[index - 1]))))
		return true;
	return field_width(words->line, items[index]) >= PERIOD_WIDTH - (size_t)!index;
}

/* The same for a header without a time, where a period may come last. */
static void parse_owner_and_period(const struct words *words, size_t count,
				   struct script_header *header)
{
	if (count && is_period(words, count - 1))
		span_to_decimal(words->items[--count], &header->period);
	parse_owner(words, count, header);
}

/* The last padded address and what follows it; an earlier one is the data address, or payload. */
static struct span find_frame(struct span line, struct span rest)
{
	struct span frame = { 0 };
	const char *end = span_end(rest);
	uint64_t unused;

	for (struct span word; (word = span_take_word(&rest)).length;) {
		if (span_to_hex(word, &unused) && field_width(line, word) >= ADDRESS_WIDTH)
			frame = span_between(word.text, end);
	}
	return frame;
}

static void parse_payload(struct span line, struct span rest, struct script_header *header)
{
	struct span first = rest;
	uint64_t unused;

	header->frame = find_frame(line, rest);
	/* Text that lost its padding on the way. */
	if (!header->frame.length && span_to_hex(span_take_word(&first), &unused) &&
	    span_ends_with(span_trim(rest), ")") &&
	    (span_find(rest, " (/") || span_find(rest, " ([")))
		header->frame = span_trim(rest);
}

static void parse_after_time(struct span line, struct span rest, struct script_header *header)
{
	struct span after_first = rest;
	struct span first = span_take_word(&after_first);
	struct span after_second = after_first;
	bool is_before_event = span_ends_with(span_take_word(&after_second), ":");

	if (is_number(first) && (is_before_event || field_width(line, first) < ADDRESS_WIDTH)) {
		span_to_decimal(first, &header->period);
		rest = after_first;
		first = span_take_word(&after_first);
	}
	if (span_strip_suffix(&first, ":")) {
		header->event = first;
		rest = after_first;
	}
	parse_payload(line, rest, header);
}

/* A comm can end in a colon too, so one that follows a number is preferred. */
static size_t find_event(const struct words *words)
{
	size_t first = words->count;

	for (size_t i = 0; i < words->count; i++) {
		if (!span_ends_with(words->items[i], ":"))
			continue;
		if (i && (is_cpu(words->items[i - 1]) || is_thread(words->items[i - 1]) ||
			  is_number(words->items[i - 1])))
			return i;
		first = MIN(first, i);
	}
	return first;
}

static void parse_without_time(struct words *words, struct script_header *header)
{
	struct span line = words->line;
	size_t event;

	header->frame = find_frame(line, line);
	while (header->frame.length && words->count &&
	       words->items[words->count - 1].text >= header->frame.text)
		words->count--;
	event = find_event(words);
	parse_owner_and_period(words, event, header);
	if (event == words->count)
		return;
	header->event = words->items[event];
	header->event.length--;
	header->is_certain = header->comm.length && header->tid != NO_TASK;
	parse_payload(line, span_between(span_end(words->items[event]), span_end(line)), header);
}

/* For a word that looks like a time: whether the real one is still to come, after a thread. */
static bool is_part_of_comm(struct span line, struct span word)
{
	const char *start = span_trim(line).text;
	struct span rest = span_between(span_end(word), span_end(line));
	bool follows_owner = false;
	uint64_t unused;

	while (word.length && (follows_owner || span_end(word) - start <= MAX_COMM_LENGTH)) {
		word = span_take_word(&rest);
		if (follows_owner && parse_time(word, &unused))
			return true;
		follows_owner = is_thread(word) || is_cpu(word);
	}
	return false;
}

void script_parse_header(struct span line, struct script_header *header)
{
	struct words words = { .line = line };
	struct span rest = line;

	*header = (struct script_header){
		.pid = NO_TASK, .tid = NO_TASK, .time_ns = NO_TIME, .period = NO_PERIOD
	};
	for (struct span word;
	     words.count < MAX_HEADER_WORDS && (word = span_take_word(&rest)).length;) {
		if (parse_time(word, &header->time_ns) && !is_part_of_comm(line, word)) {
			header->is_certain = true;
			parse_owner(&words, words.count, header);
			parse_after_time(line, rest, header);
			return;
		}
		words.items[words.count++] = word;
	}
	header->time_ns = NO_TIME;
	parse_without_time(&words, header);
}

/* Where " (MODULE)" opens, or NULL. Symbols and paths can both hold parentheses. */
static const char *find_module(struct span text)
{
	const char *last_opening = NULL;

	for (const char *at = span_end(text) - MIN(text.length, 1); at-- > text.text;) {
		if (*at != '(' || (at > text.text && !is_blank(at[-1])))
			continue;
		if (at[1] == '/' || at[1] == '[')
			return memchr(at, ')', (size_t)(span_end(text) - at)) ? at : NULL;
		if (!last_opening)
			last_opening = at;
	}
	if (!last_opening || !span_ends_with(text, ")"))
		return NULL;
	for (const char *at = last_opening + 1; at < span_end(text) - 1; at++) {
		if (strchr(" ,*&()<", *at))
			return NULL;
	}
	return last_opening;
}

static uint64_t strip_offset(struct span *text)
{
	const char *plus = text->length ? memrchr(text->text, '+', text->length) : NULL;
	struct span number = plus ? span_between(plus + 1, span_end(*text)) : span_of("");
	uint64_t offset;

	if (number.length < 3 || (number.text[1] | 0x20) != 'x' || !span_to_hex(number, &offset))
		return NO_ADDRESS;
	*text = span_between(text->text, plus);
	return offset;
}

bool script_parse_frame(struct span line, struct frame_description *frame)
{
	*frame = (struct frame_description){ .address_kind = ADDRESS_AS_PRINTED };
	if (!span_to_hex(span_take_word(&line), &frame->address))
		return false;
	line = span_trim(line);

	const char *module = find_module(line);

	frame->symbol = span_trim(span_between(line.text, module ? module : span_end(line)));
	frame->symbol_offset = strip_offset(&frame->symbol);
	if (span_is(frame->symbol, "[unknown]") || span_is(frame->symbol, "unknown"))
		frame->symbol.length = 0;
	if (!module)
		return true;
	frame->path = span_between(module + 1, memrchr(line.text, ')', line.length));
	strip_offset(&frame->path); /* -F +dsoff */
	frame->is_inlined = span_is(frame->path, "inlined");
	if (frame->is_inlined)
		frame->path.length = 0;
	return true;
}

bool script_is_source_line(struct span line)
{
	struct span text = span_trim(line);

	if (span_starts_with(text, "|"))
		return true;
	span_strip_suffix(&text, " (inlined)");

	const char *colon = text.length ? memrchr(text.text, ':', text.length) : NULL;

	/* Without line information, perf prints MODULE[ADDRESS] or SYMBOL+OFFSET. */
	if (colon &&
	    (is_number(span_between(colon + 1, span_end(text))) || span_ends_with(text, ":?")))
		return true;
	return span_starts_with(line, "  ") && !memchr(text.text, ' ', text.length) &&
	       (span_ends_with(text, "]") || memchr(text.text, '+', text.length));
}

bool script_is_message(struct span line)
{
	static const char *const openings[] = {
		"[ perf record:",
		"Warning:",
		"WARNING:",
		"Processed ",
		"Check IO/CPU",
		"Failed to open",
		"no symbols found",
		"Kernel address maps",
		"Check /proc/sys",
		"As no suitable",
		"can't be resolved",
		"Samples in kernel",
		"addr2line",
		"BFD:",
		"Lowering default",
		"failed to mmap",
		"Only instruction-based",
		"ABI:",
		"insn:",
		"ilen:",
	};
	struct span text = span_trim(line);

	for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
		if (span_starts_with(text, openings[i]))
			return true;
	}
	return span_find(text, "continuing without symbols") ||
	       span_ends_with(text, "out of order events recorded.");
}
