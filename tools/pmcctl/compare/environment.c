// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "compare/environment.h"
#include "util/lookup.h"

void environment_add(struct environment_options *options, const char *setting)
{
	size_t length = strcspn(setting, "=");

	if (!length || strcspn(setting, " \t\r\n,") < length)
		fail(EXIT_USAGE, "--env takes one NAME or NAME=VALUE, not '%s'", setting);
	*APPEND(options->settings, options->nr_settings) = setting;
}

/* The entry with the same name as @setting, or else the NULL that ends the array. */
static char **find_variable(char **variables, const char *setting)
{
	size_t length = strcspn(setting, "=");

	while (*variables && (strncmp(*variables, setting, length) || (*variables)[length] != '='))
		variables++;
	return variables;
}

static void set_variable(char **variables, const char *setting)
{
	const char *entry = strchr(setting, '=') ? setting : *find_variable(environ, setting);

	if (entry)
		*find_variable(variables, entry) = (char *)entry;
}

char **environment_make(const struct environment_options *options)
{
	static const char *const kept[] = { "PATH", "HOME" };
	size_t nr_inherited = 0;
	char **variables;

	while (!options->clean && environ[nr_inherited])
		nr_inherited++;
	variables = new_array(nr_inherited + ARRAY_SIZE(kept) + options->nr_settings + 1,
			      sizeof(*variables));
	memcpy(variables, environ, nr_inherited * sizeof(*variables));
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		set_variable(variables, kept[i]);
	for (size_t i = 0; i < options->nr_settings; i++)
		set_variable(variables, options->settings[i]);
	return variables;
}

/* Baselines keep the digest, so it must not change: the sum of each entry's 64-bit FNV-1a. */
static uint64_t hash_entry(const char *entry)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (*entry)
		hash = (hash ^ (unsigned char)*entry++) * 0x100000001b3;
	return hash;
}

json_object *environment_describe(char *const *variables)
{
	json_object *description = json_new();
	size_t count = 0, bytes = 0;
	uint64_t digest = 0;

	for (; variables[count]; count++) {
		bytes += strlen(variables[count]) + 1;
		digest += hash_entry(variables[count]);
	}
	json_put_count(description, "variables", count);
	json_put_count(description, "bytes", bytes);
	json_put_text(description, "digest", intern_format("%016" PRIx64, digest));
	return description;
}
