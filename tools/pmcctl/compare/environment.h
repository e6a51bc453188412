/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The variables that compare's commands run with. The dynamic loader's work depends on them. */
#ifndef PMCCTL_ENVIRONMENT_H
#define PMCCTL_ENVIRONMENT_H

#include "output/json.h"

struct environment_options {
	bool clean;		/* inherit only PATH and HOME */
	const char **settings;	/* each NAME=VALUE, or a NAME to inherit */
	size_t nr_settings;
};

/* Takes the argument of --env. */
void environment_add(struct environment_options *options, const char *setting);
/* An array like environ, which lasts as long as pmcctl. */
char **environment_make(const struct environment_options *options);
/* Its size and a digest, for a baseline. Values may be secret, so none is given. */
json_object *environment_describe(char *const *variables);

#endif
