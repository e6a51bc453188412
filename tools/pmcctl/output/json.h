/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building and writing JSON with json-c. Running out of memory ends pmcctl. */
#ifndef PMCCTL_JSON_H
#define PMCCTL_JSON_H

#include <json-c/json_object.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The json_put functions add a member to an object, or with no key an element to an array. */
struct json_object *json_put(struct json_object *parent, const char *key,
			     struct json_object *value);
/* NULL gives null. */
void json_put_text(struct json_object *parent, const char *key, const char *text);
void json_put_count(struct json_object *parent, const char *key, uint64_t count);
void json_put_bool(struct json_object *parent, const char *key, bool value);
/* null unless the value is finite. */
void json_put_real(struct json_object *parent, const char *key, long double value, int decimals);
struct json_object *json_put_object(struct json_object *parent, const char *key);
struct json_object *json_put_array(struct json_object *parent, const char *key);
struct json_object *json_new(void);
struct json_object *json_new_array(void);
/* A new array with the names of some PMC_MARK_* bits. */
struct json_object *json_marks(uint32_t marks);
/* Writes the object, indented, and frees it. */
void json_print_document(FILE *file, struct json_object *object);

#endif
