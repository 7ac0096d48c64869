/* Which of a recording's files is the binary that the user named with -b. */
#ifndef XREF_ATTRIBUTE_TARGET_H
#define XREF_ATTRIBUTE_TARGET_H

#include "model/profile.h"

struct image;
struct image_table;

/* Private to attribute/. Sets the verdict of an image whose file has been looked for. */
void target_judge(const struct image_table *table, struct image *image,
		  const struct file_claim *claim);

/*
 * Makes `target` the target of a profile that was imported earlier, and takes its symbols where
 * they add something. Fails if the profile does not hold that build. `name` is for messages.
 */
MUST_CHECK struct error *profile_select_target(struct profile *profile, struct locator *locator,
					       struct binary *target, const char *name);

#endif
