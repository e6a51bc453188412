// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compare/baseline.h"

static void put_measure(json_object *object, const struct measure *measure)
{
	json_put_text(object, "name", measure->name);
	json_put_text(object, "canonical", measure->canonical);
	json_put_text(object, "mode", mode_name(measure->mode));
	json_put_count(object, "core-type", measure->core_type);
	json_put_text(object, "unit", measure->unit);
}

static void put_series(json_object *list, const struct series *series)
{
	json_object *values;

	if (!is_exact(&series->worst)) {
		json_put(list, NULL, NULL);
		return;
	}
	values = json_put_array(list, NULL);
	for (size_t i = 0; i < series->count; i++)
		json_put_count(values, NULL, series->values[i]);
}

static void put_subject(json_object *object, const struct subject *subject, size_t nr_measures)
{
	json_object *list;

	json_put_text(object, "command", subject->command);
	list = json_put_array(object, "values");
	for (size_t i = 0; i < nr_measures; i++)
		put_series(list, &subject->series[i]);
}

static json_object *describe(const struct comparison *comparison)
{
	json_object *document = json_new(), *list;

	json_put_text(document, "format", BASELINE_FORMAT);
	json_put_count(document, "version", BASELINE_VERSION);
	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	list = json_put_array(document, "events");
	for (size_t i = 0; i < comparison->nr_measures; i++)
		put_measure(json_put_object(list, NULL), &comparison->measures[i]);
	list = json_put_array(document, "commands");
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		put_subject(json_put_object(list, NULL), &comparison->subjects[i],
			    comparison->nr_measures);
	return document;
}

static _Noreturn void fail_to_save(const char *path)
{
	fail(EXIT_TROUBLE, "cannot save the baseline as %s: %m", path);
}

/* Renaming over a symbolic link would replace the link. */
static char *final_path(const char *path)
{
	char *resolved = realpath(path, NULL);

	return resolved ? resolved : format("%s", path);
}

void baseline_check_path(const char *path)
{
	char *target = final_path(path);
	struct stat status;

	if (!*path || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		fail(EXIT_USAGE, "--save needs a regular file, and '%s' is not one", path);
	if (access(dirname(target), W_OK))
		fail_to_save(path);
	free(target);
}

static mode_t permissions_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? DEFFILEMODE & ~mask : status.st_mode & ACCESSPERMS;
}

void baseline_save(const struct comparison *comparison, const char *path)
{
	char *target = final_path(path), *draft = format("%s.XXXXXX", target);
	int descriptor = mkstemp(draft);
	FILE *file;

	if (descriptor < 0)
		fail_to_save(path);
	/* Live to remove the draft if it outgrows the limit on file size. */
	signal(SIGXFSZ, SIG_IGN);
	file = allocated(fdopen(descriptor, "w"));
	json_print_document(file, describe(comparison));
	if (fflush(file) || ferror(file) || fchmod(descriptor, permissions_for(target)) ||
	    fsync(descriptor) || fclose(file) || rename(draft, target)) {
		int error = errno;

		unlink(draft);
		errno = error;
		fail_to_save(path);
	}
	free(draft);
	free(target);
}
