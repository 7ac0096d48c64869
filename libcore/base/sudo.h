/* The user who called sudo: outputs belong to them, and their build-id cache is searched. */
#ifndef XREF_BASE_SUDO_H
#define XREF_BASE_SUDO_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns false unless this process is root by way of sudo. */
bool sudo_caller(uid_t *user, gid_t *group);

#endif
