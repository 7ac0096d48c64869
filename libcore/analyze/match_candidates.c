/* Finds the few functions that could be each function's counterpart, and measures them. */
#include <math.h>

#include "analyze/matcher.h"

enum {
	/* A clue that more functions hold proposes none of them, which keeps a round linear. */
	MAX_PROPOSED_PER_CLUE = 48,
	MAX_CANDIDATES = 6,
};

struct search {
	const struct matcher *matcher;
	struct clue_index index;
	float *rarity; /* by clue number */
	struct clue_mass *totals[SIDE_COUNT];

	/* For the function of BEFORE whose turn it is. */
	uint32_t *held_by; /* by clue number */
	float *votes;	   /* by function of AFTER */
	id_vector proposed;
};

static uint32_t holder_count(const struct clue_holders *holders, uint32_t clue)
{
	return holders->by_clue.starts[clue + 1] - holders->by_clue.starts[clue];
}

static void add_mass(const struct search *search, struct clue_mass *mass, uint32_t clue)
{
	mass->of_kind[clue_kind_of(search->index.clues.items[clue])] += search->rarity[clue];
}

static void search_init(struct search *search, const struct matcher *matcher)
{
	const struct clue_holders *sides = search->index.sides;

	*search = (struct search){ matcher };
	clue_index_init(&search->index, matcher);
	search->rarity = xcalloc(search->index.clues.count, sizeof(*search->rarity));
	search->held_by = id_array_create(search->index.clues.count);
	search->votes = xcalloc(matcher->builds[AFTER].function_count, sizeof(*search->votes));
	for (uint32_t clue = 0; clue < search->index.clues.count; clue++)
		search->rarity[clue] = 1 / sqrtf((float)MAX(holder_count(&sides[BEFORE], clue),
							    holder_count(&sides[AFTER], clue)));
	for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
		search->totals[side] =
			xcalloc(matcher->builds[side].function_count, sizeof(struct clue_mass));
		vector_for_each(held, &sides[side].held)
			add_mass(search, &search->totals[side][held->function], held->clue);
	}
}

static void search_deinit(struct search *search)
{
	clue_index_deinit(&search->index);
	free(search->rarity);
	free(search->totals[BEFORE]);
	free(search->totals[AFTER]);
	free(search->held_by);
	free(search->votes);
	free(search->proposed.items);
}

static bool names_differ(const struct matcher *matcher, uint32_t before, uint32_t after)
{
	uint64_t old = matcher->builds[BEFORE].stems[before];
	uint64_t new = matcher->builds[AFTER].stems[after];

	return old && new &&old != new;
}

static void propose(struct search *search, uint32_t before, uint32_t clue)
{
	const struct clue_holders *holders = &search->index.sides[AFTER];
	const struct grouping *by_clue = &holders->by_clue;

	if (holder_count(holders, clue) > MAX_PROPOSED_PER_CLUE)
		return;
	for (uint32_t i = by_clue->starts[clue]; i < by_clue->starts[clue + 1]; i++) {
		uint32_t after = holders->held.items[by_clue->items[i]].function;

		if (names_differ(search->matcher, before, after))
			continue;
		if (search->votes[after] == 0)
			vector_push(&search->proposed, after);
		search->votes[after] += search->rarity[clue];
	}
}

/* Large functions share clues with everything, so votes count by the holder's number of clues. */
static void discount_votes(struct search *search, uint32_t own_clues)
{
	vector_for_each(after, &search->proposed) {
		struct slice clues = search->index.sides[AFTER].of_function[*after];

		search->votes[*after] /= (float)(own_clues + clues.end - clues.first);
	}
}

static uint32_t take_most_voted(struct search *search)
{
	uint32_t *best = search->proposed.items;

	vector_for_each(after, &search->proposed) {
		if (search->votes[*after] > search->votes[*best])
			best = after;
	}

	uint32_t after = *best;

	*best = search->proposed.items[--search->proposed.count];
	search->votes[after] = 0;
	return after;
}

static void measure(const struct search *search, uint32_t before, uint32_t after,
		    float signals[SIGNAL_COUNT])
{
	const struct build *builds = search->matcher->builds;
	const struct clue_holders *holders = &search->index.sides[AFTER];
	const struct fingerprint *prints[] = { &builds[BEFORE].prints.fingerprints[before],
					       &builds[AFTER].prints.fingerprints[after] };
	const struct clue_mass *totals[] = { &search->totals[BEFORE][before],
					     &search->totals[AFTER][after] };
	struct slice clues = holders->of_function[after];
	struct clue_mass shared = { 0 };

	for (uint32_t i = clues.first; i < clues.end; i++) {
		if (search->held_by[holders->held.items[i].clue] == before)
			add_mass(search, &shared, holders->held.items[i].clue);
	}
	match_measure(prints, totals, &shared, signals);
}

static void visit_function(struct search *search, uint32_t before, candidate_visitor *visit,
			   void *context)
{
	const struct clue_holders *holders = &search->index.sides[BEFORE];
	struct slice clues = holders->of_function[before];

	for (uint32_t i = clues.first; i < clues.end; i++) {
		search->held_by[holders->held.items[i].clue] = before;
		propose(search, before, holders->held.items[i].clue);
	}
	discount_votes(search, clues.end - clues.first);
	for (int taken = 0; taken < MAX_CANDIDATES && search->proposed.count; taken++) {
		uint32_t after = take_most_voted(search);
		float signals[SIGNAL_COUNT];

		measure(search, before, after, signals);
		visit(context, before, after, signals);
	}
	vector_for_each(after, &search->proposed)
		search->votes[*after] = 0;
	search->proposed.count = 0;
}

void matcher_visit_candidates(const struct matcher *matcher, candidate_visitor *visit,
			      void *context)
{
	struct search search;

	search_init(&search, matcher);
	for (uint32_t before = 0; before < matcher->builds[BEFORE].function_count; before++) {
		if (matcher_is_single(matcher, BEFORE, before))
			visit_function(&search, before, visit, context);
	}
	search_deinit(&search);
}
