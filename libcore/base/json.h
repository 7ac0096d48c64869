/*
 * Building JSON with cJSON, minus its two faults: it rounds large integers, and it passes invalid
 * UTF-8 through. Each json_add_*() puts a value in an object under `key`, which must outlive the
 * object, or with a NULL key appends it to an array.
 */
#ifndef XREF_BASE_JSON_H
#define XREF_BASE_JSON_H

#include <cjson/cJSON.h>
#include <stdio.h>

#include "base/compiler.h"

DEFINE_CLEANUP(cJSON *, cJSON_Delete)
#define AUTO_JSON CLEANUP(cJSON_Deletep)

cJSON *json_object(void);

/* An object that starts with "schema_version". */
cJSON *json_document(void);

void json_add_schema_version(cJSON *object);
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_array(cJSON *parent, const char *key);
void json_add_null(cJSON *parent, const char *key);
void json_add_bool(cJSON *parent, const char *key, bool value);
void json_add_u64(cJSON *parent, const char *key, uint64_t value);
void json_add_i64(cJSON *parent, const char *key, int64_t value);
void json_add_double(cJSON *parent, const char *key, double value);
/* null for NULL. */
void json_add_text(cJSON *parent, const char *key, const char *text);
/* "0x...", or null for NO_ADDRESS. */
void json_add_address(cJSON *parent, const char *key, uint64_t address);
/* A pid or tid; null if negative. */
void json_add_task_id(cJSON *parent, const char *key, int32_t id);

/* The three members of a function object. */
void json_add_function(cJSON *object, const char *module, const char *function, uint64_t address);

/* One line, without a newline. The caller frees it. */
char *json_render(const cJSON *value);

/* Writes one line. */
void json_write(FILE *stream, const cJSON *value);

#endif
