#include "base/sudo.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/span.h"

static bool id_from_environment(const char *name, uint64_t *id)
{
	const char *text = getenv(name);

	return text && span_to_decimal(span_of(text), id) && *id < UINT32_MAX;
}

bool sudo_caller(uid_t *user, gid_t *group)
{
	uint64_t user_id;
	uint64_t group_id;

	if (geteuid() != 0 || !id_from_environment("SUDO_UID", &user_id))
		return false;
	*user = (uid_t)user_id;
	*group = id_from_environment("SUDO_GID", &group_id) ? (gid_t)group_id : (gid_t)-1;
	return true;
}
