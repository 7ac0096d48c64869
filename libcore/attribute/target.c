#include "attribute/target.h"

#include "attribute/images.h"
#include "base/file.h"

enum { MAX_PATHS_SHOWN = 12 };

static bool is_same_build(struct binary *a, struct binary *b)
{
	if (a->build_id.kind != IDENTITY_NONE && b->build_id.kind != IDENTITY_NONE)
		return identity_matches(&a->build_id, &b->build_id);
	return a == b || binary_has_same_code(a, b);
}

static bool is_at_path(const struct binary *target, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && is_same_file(&status, &target->status);
}

/* Below EVIDENCE_PATH, the image is not the target. */
static enum evidence weigh_target(const struct image_table *table, const struct image *image,
				  const struct file_claim *claim, bool is_named)
{
	struct binary *target = table->options->target;
	enum evidence evidence = locator_weigh(table->locator, target, claim);

	if (claim->identity.kind != IDENTITY_NONE || evidence == EVIDENCE_INODE)
		return evidence;
	if (image->binary && is_same_build(image->binary, target))
		return image->evidence;
	/* The user's word holds, unless an inode shows that the file that ran is another. */
	if (is_named && image->evidence < EVIDENCE_INODE &&
	    !(claim->inode && is_at_path(target, claim->path)))
		return EVIDENCE_PATH;
	return EVIDENCE_NOT_FOUND;
}

void target_judge(const struct image_table *table, struct image *image,
		  const struct file_claim *claim)
{
	const struct attribution_options *options = table->options;
	bool is_named = image->is_vouched_for ||
			(options->target_path && strcmp(options->target_path, claim->path) == 0);
	enum evidence evidence = weigh_target(table, image, claim, is_named);

	image->is_target = evidence >= EVIDENCE_PATH;
	if (image->is_target) {
		image->binary = options->target;
		image->evidence = evidence;
		return;
	}

	bool has_same_name =
		strcmp(path_base_name(claim->path), path_base_name(options->target->path)) == 0;

	image->is_other_build_of_target =
		is_named || is_at_path(options->target, claim->path) ||
		(has_same_name && (image->binary || claim->identity.kind != IDENTITY_NONE));
}

static struct error *other_build(struct binary *target, const char *name, const char *path,
				 const struct identity *recorded)
{
	const struct identity *own = binary_identity(target);

	if (recorded->kind == IDENTITY_NONE)
		return error_new(
			"%s: is not the build that ran as %s in %s: it was replaced since, or the "
			"symbols there do not fit it; give -b the file that ran",
			target->path, path, name);
	return error_new("%s: is another build: it has %s %s, and %s in %s has %s %s; give -b the "
			 "file that ran",
			 target->path, identity_kind_name(own), identity_text(own).hex, path, name,
			 identity_kind_name(recorded), identity_text(recorded).hex);
}

static struct error *not_in_recording(const struct binary *target, const char *name,
				      const struct interner *paths)
{
	AUTO_FREE char *list = interner_list(paths, MAX_PATHS_SHOWN);

	return error_new("%s: is not in %s; if it ran under another path, import with "
			 "--target-path PATH, or place it with --maps or --base%s%s",
			 target->path, name, *list ? ". The files there are:" : "", list);
}

struct error *image_table_check_target(struct image_table *table, const char *input_name)
{
	struct binary *target = table->options->target;
	CLEANUP(interner_deinit) struct interner paths = { 0 };
	uint32_t vouched = NO_ID;
	uint32_t other = NO_ID;

	if (!target || profile_target(table->profile))
		return NULL;
	for (uint32_t id = 0; id < table->images.count; id++) {
		const struct image *image = image_identify(table, id);

		/* It had no samples, but a profile remembers its target all the same. */
		if (image->is_target && !image->is_vouched_for) {
			image_module(table, id);
			return NULL;
		}
		if (image->is_target)
			vouched = id;
		if (image->is_other_build_of_target && other == NO_ID)
			other = id;
		if (image->kind == MODULE_FILE)
			interner_add_string(&paths, image->claim.path);
	}
	if (other != NO_ID) {
		uint32_t module = image_module(table, other);
		const struct profile_module *row = &table->profile->modules.items[module];

		return other_build(target, input_name, row->path, &row->identity);
	}
	if (vouched == NO_ID)
		return not_in_recording(target, input_name, &paths);
	image_module(table, vouched);
	return NULL;
}

static bool is_build_of(struct locator *locator, const struct profile_module *module,
			struct binary *target)
{
	if (binary_has_identity(target, &module->identity))
		return true;
	if (module->identity.kind != IDENTITY_SHA256 || target->build_id.kind != IDENTITY_NONE)
		return false;

	/* Stripping changes the hash, so a twin can be recognised only beside the file that ran. */
	struct file_claim claim = module_claim(module);
	enum evidence evidence;
	const struct binary *recorded = locator_find(locator, &claim, &evidence);

	return recorded && binary_has_same_code(recorded, target);
}

static bool can_add_names(const struct profile *profile, const struct binary *target)
{
	GElf_Shdr header;
	bool has_symbols =
		target->debug_file || binary_section_of_type(target, SHT_SYMTAB, &header);

	vector_for_each(function, &profile->functions) {
		const struct profile_module *module = &profile->modules.items[function->module];

		if (module->is_target && (module->evidence < EVIDENCE_PATH ||
					  (has_symbols && function_is_nameless(function))))
			return true;
	}
	return false;
}

struct error *profile_select_target(struct profile *profile, struct locator *locator,
				    struct binary *target, const char *name)
{
	CLEANUP(interner_deinit) struct interner paths = { 0 };
	const struct profile_module *other = NULL;
	bool has_changed = false;

	vector_for_each(module, &profile->modules) {
		bool was_target = module->is_target;

		module->is_target = is_build_of(locator, module, target);
		has_changed |= was_target != module->is_target;
		if (module->kind == MODULE_FILE)
			interner_add_string(&paths, module->path);
		if (module->identity.kind != IDENTITY_NONE &&
		    (was_target ||
		     strcmp(path_base_name(module->path), path_base_name(target->path)) == 0))
			other = module;
	}
	if (!profile_target(profile))
		return other ? other_build(target, name, other->path, &other->identity) :
			       not_in_recording(target, name, &paths);
	if (has_changed)
		profile_renumber_functions(profile);
	return can_add_names(profile, target) ? profile_symbolize_target(profile, locator, target) :
						NULL;
}
