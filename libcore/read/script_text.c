/* Puts the lines of perf script together into samples. */
#include "base/limits.h"
#include "read/dropped_lines.h"
#include "read/line_feed.h"
#include "read/perf_format.h"
#include "read/readers.h"
#include "read/script_line.h"
#include "read/script_record.h"

enum sample_state {
	NO_SAMPLE,
	/* A line that would be a header in a layout with few fields, if frames follow it. */
	POSSIBLE_HEADER,
	IN_SAMPLE,
	/* Its blank line was read. A sample ends at the next header, as blank lines get added. */
	AFTER_SAMPLE,
	/* The frames that follow belong to a header that could not be read. */
	IN_LOST_SAMPLE,
};

struct script_reader {
	struct line_feed feed;
	struct attributor *attributor;
	/* Each distinct frame is parsed once. Its number is the attributor's. */
	struct known_lines chained;
	struct known_lines lone;
	id_vector number_of_id; /* the same by the feed's id; NO_ID if not known to be a frame */
	struct buffer last_frame_line; /* empty at the start of a sample */

	enum sample_state state;
	struct raw_sample sample;
	raw_frame_vector frames;
	bool has_lone_frame;
	struct buffer comm;
	struct buffer event;
	struct line_place possible_header;
	struct dropped_lines dropped;

	bool has_certain_headers;
	bool prints_modules;
	bool prints_chains;
	bool follows_blank_line;
	uint64_t sample_count;
};

static void script_reader_deinit(struct script_reader *reader)
{
	line_feed_deinit(&reader->feed);
	free(reader->number_of_id.items);
	known_lines_deinit(&reader->chained);
	known_lines_deinit(&reader->lone);
	free(reader->last_frame_line.items);
	free(reader->frames.items);
	free(reader->comm.items);
	free(reader->event.items);
}

static struct error *end_sample(struct script_reader *reader)
{
	struct profile *profile = attributor_profile(reader->attributor);
	enum sample_state state = reader->state;

	reader->state = NO_SAMPLE;
	if (state == POSSIBLE_HEADER)
		drop_line(&reader->dropped, reader->possible_header);
	if (state != IN_SAMPLE && state != AFTER_SAMPLE)
		return NULL;
	reader->sample_count++;
	reader->sample.event = profile_add_event(
		profile, reader->event.count ? buffer_text(&reader->event) : NULL);
	if (reader->frames.count && !reader->has_lone_frame)
		profile->events.items[reader->sample.event].call_graph = CALL_GRAPH_UNSTATED;
	if (reader->frames.count == DEFAULT_MAX_STACK)
		reader->sample.truncation = TRUNCATION_DEPTH_LIMIT;
	return attributor_add_sample(reader->attributor, &reader->sample);
}

/* Returns the frame's number, or NO_ID if the line is no frame. */
static uint32_t learn_frame(struct script_reader *reader, struct known_lines *known,
			    struct span line)
{
	uint32_t number = known_lines_find(known, line);
	struct frame_description description;

	if (number != NO_ID || !script_parse_frame(line, &description))
		return number;
	if (known == &reader->lone)
		description.address_kind = ADDRESS_RUNTIME;
	reader->prints_modules |= description.path.length > 0;
	number = attributor_describe(reader->attributor, &description);
	known_lines_add(known, line, number);
	return number;
}

static void push_frame(struct script_reader *reader, uint32_t number)
{
	enum frame_role role = reader->frames.count ? ROLE_RETURN_ADDRESS : ROLE_INSTRUCTION;

	vector_push(&reader->frames, (struct raw_frame){ number, SPACE_DESCRIBED, role });
}

static void start_sample(struct script_reader *reader, const struct script_header *header)
{
	reader->comm.count = reader->event.count = reader->frames.count = 0;
	buffer_put(&reader->comm, header->comm.text, header->comm.length);
	buffer_put(&reader->event, header->event.text, header->event.length);
	reader->sample = (struct raw_sample){
		.time_ns = header->time_ns,
		.period = header->period,
		.count = 1,
		.pid = header->pid,
		.tid = header->tid,
		.comm = { header->comm.text ? buffer_text(&reader->comm) : NULL,
			  reader->comm.count },
		.frames = &reader->frames,
	};
	attributor_expect_sample(reader->attributor, &reader->sample);
	reader->state = IN_SAMPLE;
	reader->last_frame_line.count = 0;
	reader->has_certain_headers |= header->is_certain;
	reader->dropped.has_seen_format |= header->time_ns != NO_TIME && header->tid != NO_TASK;

	uint32_t number =
		header->frame.length ? learn_frame(reader, &reader->lone, header->frame) : NO_ID;

	reader->has_lone_frame = number != NO_ID;
	if (reader->has_lone_frame)
		push_frame(reader, number);
}

/* Call it for a chain's first frame at least, and for its last. */
static void note_chained_frame(struct script_reader *reader, struct span line)
{
	/* What looked like the sample's address was its payload. */
	if (reader->has_lone_frame)
		reader->frames.count = 0;
	reader->has_lone_frame = false;
	reader->prints_chains = true;
	reader->state = IN_SAMPLE;
	reader->last_frame_line.count = 0;
	buffer_put(&reader->last_frame_line, line.text, line.length);
}

static uint32_t add_chained_frame(struct script_reader *reader, struct span line)
{
	uint32_t number = learn_frame(reader, &reader->chained, line);

	note_chained_frame(reader, line);
	push_frame(reader, number);
	return number;
}

static struct error *read_frame(struct script_reader *reader, struct span line)
{
	struct script_header nothing;

	/* With -F ip,sym there are no headers, and only blank lines part the samples. */
	if (!reader->has_certain_headers && reader->follows_blank_line &&
	    reader->state != POSSIBLE_HEADER) {
		TRY(end_sample(reader));
		script_parse_header(span_of(""), &nothing);
		start_sample(reader, &nothing);
	}
	if (reader->state == NO_SAMPLE) {
		drop_line(&reader->dropped, line_place_of(reader->feed.line_number, line));
		reader->state = IN_LOST_SAMPLE;
	}
	if (reader->state == IN_LOST_SAMPLE)
		return NULL;

	uint32_t number = add_chained_frame(reader, line);
	uint32_t id = reader->feed.id;

	if (id != NO_ID) {
		vector_extend_to(&reader->number_of_id, (size_t)id + 1, 0xff);
		reader->number_of_id.items[id] = number;
	}
	return NULL;
}

/* With -F +srcline, it is the source line that says that the frame above it was inlined. */
static void read_source_line(struct script_reader *reader, struct span line)
{
	if (!reader->last_frame_line.count || !span_ends_with(span_trim(line), "(inlined)"))
		return;

	AUTO_FREE char *frame = xasprintf("%s (inlined)", buffer_text(&reader->last_frame_line));

	reader->frames.count--;
	add_chained_frame(reader, span_of(frame));
}

static struct error *read_stray_line(struct script_reader *reader, struct span line,
				     const struct script_header *header)
{
	struct line_place place = line_place_of(reader->feed.line_number, line);

	if (reader->state == IN_SAMPLE && !reader->has_lone_frame) {
		drop_line(&reader->dropped, place);
		/* It stood where a frame would, so its neighbours must not become adjacent. */
		if (is_blank(line.text[0]))
			add_chained_frame(reader, span_of("0 [unknown] ([unknown])"));
		return NULL;
	}
	TRY(end_sample(reader));
	if (reader->has_certain_headers) {
		drop_line(&reader->dropped, place);
		reader->state = IN_LOST_SAMPLE;
		return NULL;
	}
	start_sample(reader, header);
	reader->state = POSSIBLE_HEADER;
	reader->possible_header = place;
	return NULL;
}

static struct error *read_record(struct script_reader *reader, struct span line, const char *record,
				 uint64_t time_ns)
{
	struct span text = span_between(record + strlen(SCRIPT_RECORD_PREFIX), span_end(line));
	struct line_place place = line_place_of(reader->feed.line_number, line);

	TRY(end_sample(reader));
	if (!script_apply_record(reader->attributor, text, time_ns))
		drop_line(&reader->dropped, place);
	return NULL;
}

/* Lines such as "# hostname : NAME", from --header. */
static void read_comment(struct script_reader *reader, struct span line)
{
	struct profile_source *source = attributor_source(reader->attributor);
	const struct {
		const char *label;
		const char **field;
	} facts[] = {
		{ "# hostname : ", &source->host },
		{ "# os release : ", &source->kernel_release },
		{ "# perf version : ", &source->perf_version },
		{ "# arch : ", &source->architecture },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		if (span_strip_prefix(&line, facts[i].label))
			*facts[i].field = interner_keep(
				&attributor_profile(reader->attributor)->strings, span_trim(line));
	}
}

static bool is_frame(const struct script_reader *reader, struct span line,
		     const struct script_header *header)
{
	bool is_tabbed = line.text[0] == '\t';
	struct frame_description frame;

	if (!script_parse_frame(line, &frame))
		return false;
	/* A symbol can look like a header, and a comm like an address. */
	if (header->is_certain)
		return frame.path.length && !header->frame.length &&
		       (is_tabbed ||
			(header->time_ns == NO_TIME && strchr("/[", frame.path.text[0])));
	if (is_tabbed || reader->state == POSSIBLE_HEADER)
		return true;
	if (reader->has_certain_headers)
		return frame.path.length || !reader->prints_modules;
	return reader->state == IN_SAMPLE && !reader->has_lone_frame;
}

/* A last line may lack only its newline, or also a part of a name. */
static bool is_cut_off(const struct script_reader *reader, struct span line,
		       const struct script_header *header)
{
	if (!reader->feed.is_unterminated || span_ends_with(span_trim(line), ")"))
		return false;
	if (header->is_certain && !header->frame.length)
		return reader->prints_chains || reader->prints_modules ||
		       (!header->event.length && !reader->has_certain_headers);
	return reader->prints_modules;
}

static struct error *read_line(struct script_reader *reader, struct span line)
{
	struct script_header header;

	script_parse_header(line, &header);

	bool is_a_frame = is_frame(reader, line, &header);
	const char *record = is_a_frame ? NULL : span_find(line, SCRIPT_RECORD_PREFIX);

	if (span_starts_with(span_trim(line), "#") &&
	    (!header.is_certain || span_starts_with(line, "# "))) {
		read_comment(reader, span_trim(line));
		return NULL;
	}
	if (record)
		return read_record(reader, line, record, header.time_ns);
	if (!is_a_frame && !header.is_certain && script_is_message(line))
		return NULL;
	if (!header.is_certain && reader->state == IN_SAMPLE && line.text[0] != '\t' &&
	    !span_ends_with(span_trim(line), "])") && script_is_source_line(line)) {
		read_source_line(reader, line);
		return NULL;
	}
	if (is_cut_off(reader, line, &header)) {
		if (reader->state == IN_SAMPLE && !reader->has_lone_frame && !header.is_certain)
			reader->state = NO_SAMPLE;
		warning_raise_with(&attributor_profile(reader->attributor)->warnings,
				   WARNING_RECORDING_TRUNCATED, "it ends in the middle of a line");
		return NULL;
	}
	if (is_a_frame)
		return read_frame(reader, line);
	if (!header.is_certain && (reader->has_certain_headers || !header.frame.length))
		return read_stray_line(reader, line, &header);
	TRY(end_sample(reader));
	start_sample(reader, &header);
	return NULL;
}

static uint32_t peek_known_frame(const struct script_reader *reader)
{
	uint32_t id = line_feed_peek_repeat(&reader->feed);

	return id < reader->number_of_id.count ? reader->number_of_id.items[id] : NO_ID;
}

/* The fast path, for nearly all lines. */
static void take_known_frames(struct script_reader *reader)
{
	uint32_t number = peek_known_frame(reader);

	if (number == NO_ID)
		return;
	note_chained_frame(reader, span_of(""));
	for (; number != NO_ID; number = peek_known_frame(reader)) {
		line_feed_skip_repeat(&reader->feed);
		push_frame(reader, number);
	}
	note_chained_frame(reader, line_feed_text_of(&reader->feed, reader->feed.id));
}

static struct error *take_line(struct script_reader *reader, struct span line)
{
	bool is_empty = !span_trim(line).length;

	if (!is_empty) {
		TRY(read_line(reader, line));
		if (reader->state == IN_SAMPLE)
			take_known_frames(reader);
	} else if (reader->state == IN_SAMPLE) {
		reader->state = AFTER_SAMPLE;
	} else if (reader->state == IN_LOST_SAMPLE) {
		reader->state = NO_SAMPLE;
	}
	reader->follows_blank_line = is_empty;
	return NULL;
}

static bool has_whole_sample(const struct script_reader *reader)
{
	return reader->state == AFTER_SAMPLE ||
	       (reader->state == IN_SAMPLE && reader->has_lone_frame && !reader->prints_chains);
}

struct error *read_script_text(struct input *input, struct attributor *attributor)
{
	CLEANUP(script_reader_deinit)
	struct script_reader reader = { .attributor = attributor };
	struct span line;

	line_feed_init(&reader.feed, input);
	attributor_source(attributor)->format = "perf script";
	while (!attributor_is_full(attributor) && line_feed_next(&reader.feed, &line)) {
		TRY(take_line(&reader, line));
		/* On a live pipe, the next header may be a long time coming. */
		if (has_whole_sample(&reader) && line_feed_would_wait(&reader.feed))
			TRY(end_sample(&reader));
		/* The attributor refuses it, and its end may never come. */
		if (reader.frames.count > LIMIT_STACK_DEPTH)
			TRY(end_sample(&reader));
		if (!reader.sample_count && dropped_lines_are_hopeless(&reader.dropped))
			break;
	}
	line_feed_stop(&reader.feed);
	TRY(input_take_error(input));
	if (input->ending == INPUT_END_OF_FILE || has_whole_sample(&reader))
		TRY(end_sample(&reader));
	return dropped_lines_report(&reader.dropped, input, attributor_profile(attributor),
				    reader.sample_count, TEXT_OF_PERF_SCRIPT);
}
