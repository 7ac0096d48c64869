/* How much each kind of evidence counts for, or against, a candidate. */
#include <math.h>

#include "analyze/matcher.h"

/* A logistic model, fitted by `tests/bench/match --fit`, which prints this file. */
static const float weights[SIGNAL_COUNT] = {
#include "analyze/match_weights.def"
};

static const enum match_method methods[CLUE_KIND_COUNT] = {
	[CLUE_BODY] = MATCH_INSTRUCTIONS,     [CLUE_OUTLINE] = MATCH_INSTRUCTIONS,
	[CLUE_SEQUENCE] = MATCH_INSTRUCTIONS, [CLUE_STRING] = MATCH_STRINGS,
	[CLUE_IMPORT] = MATCH_IMPORTS,	      [CLUE_CONSTANT] = MATCH_CONSTANTS,
	[CLUE_FIELD] = MATCH_CONSTANTS,	      [CLUE_LABEL] = MATCH_DATA,
	[CLUE_CALLEE] = MATCH_CALL_GRAPH,     [CLUE_CALLER] = MATCH_CALL_GRAPH,
	[CLUE_CALL_SITE] = MATCH_CALL_GRAPH,  [CLUE_VARIABLE] = MATCH_DATA,
	[CLUE_TABLE_PLACE] = MATCH_DATA,      [CLUE_GAP] = MATCH_ADDRESS_ORDER,
	[CLUE_PLACE] = MATCH_ADDRESS_ORDER,
};

static float log_ratio(uint32_t a, uint32_t b)
{
	return logf(((float)MAX(a, b) + 1) / ((float)MIN(a, b) + 1));
}

/* The part of their instructions that both have, in any order. */
static float shape_likeness(const struct fingerprint *old, const struct fingerprint *new)
{
	uint32_t common = 0;

	for (size_t i = 0; i < SHAPE_BUCKETS; i++)
		common += MIN(old->shapes[i], new->shapes[i]);
	return (float)common / (float)MAX(old->instructions + new->instructions - common, 1U);
}

static float damped(float mass)
{
	return mass > 0 ? logf(1 + mass) : 0;
}

void match_measure(const struct fingerprint *const prints[SIDE_COUNT],
		   const struct clue_mass *const totals[SIDE_COUNT], const struct clue_mass *shared,
		   float signals[SIGNAL_COUNT])
{
	const struct fingerprint *old = prints[BEFORE];
	const struct fingerprint *new = prints[AFTER];
	float size = damped((float)MIN(old->instructions, new->instructions));
	float likeness = shape_likeness(old, new);

	signals[SIGNAL_BIAS] = 1;
	signals[SIGNAL_SIZE] = size;
	signals[SIGNAL_SIZE_DIFFERENCE] = log_ratio(old->instructions, new->instructions);
	signals[SIGNAL_FLOW_DIFFERENCE] = log_ratio(old->branches, new->branches) +
					  log_ratio(old->loops, new->loops) +
					  log_ratio(old->calls, new->calls);
	signals[SIGNAL_SHAPE_LIKENESS] = likeness;
	signals[SIGNAL_SHAPE_LIKENESS_BY_SIZE] = likeness * size;
	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
		float *signal = &signals[SIGNAL_FIRST_OF_CLUES + SIGNALS_PER_CLUE_KIND * kind];
		float both = shared->of_kind[kind];
		float either = totals[BEFORE]->of_kind[kind] + totals[AFTER]->of_kind[kind] - both;

		signal[0] = damped(both);
		signal[1] = damped(either - both);
		signal[2] = both > 0 ? both / either : 0;
	}
}

static float weighted_sum(const float signals[SIGNAL_COUNT], size_t first, size_t count)
{
	float sum = 0;

	for (size_t i = first; i < first + count; i++)
		sum += weights[i] * signals[i];
	return sum;
}

float match_score(const float signals[SIGNAL_COUNT])
{
	return weighted_sum(signals, 0, SIGNAL_COUNT);
}

enum match_method match_best_method(const float signals[SIGNAL_COUNT])
{
	float support[MATCH_METHOD_COUNT] = { 0 };
	enum match_method best = MATCH_INSTRUCTIONS;

	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
		size_t first = SIGNAL_FIRST_OF_CLUES + SIGNALS_PER_CLUE_KIND * kind;

		if (signals[first] > 0)
			support[methods[kind]] +=
				weighted_sum(signals, first, SIGNALS_PER_CLUE_KIND);
	}
	for (enum match_method method = best; method < MATCH_METHOD_COUNT; method++) {
		if (support[method] > support[best])
			best = method;
	}
	return best;
}
