/*
 * The C++ classes whose virtual tables hold a function. Stripping leaves their names in the type
 * information that dynamic_cast and exceptions need; code built with -fno-rtti has none.
 */
#ifndef XREF_CODE_VTABLES_H
#define XREF_CODE_VTABLES_H

#include "code/code_image.h"

struct holding_class {
	char *name;
	uint64_t type_info_va;
};

typedef VECTOR(struct holding_class) holding_classes;

/* The caller releases the result. */
holding_classes vtables_holding(struct code_image *image, const struct function *function);
void holding_classes_deinit(holding_classes *classes);

/*
 * The class that defines the function: the one from which all the others inherit it. NULL if there
 * is none, as when the linker folded identical methods of unrelated classes.
 */
const struct holding_class *vtables_definer(struct code_image *image,
					    const holding_classes *classes);

#endif
