/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What compare --explain says about a command. */
#ifndef PMCCTL_EXPLAIN_H
#define PMCCTL_EXPLAIN_H

#include "compare/comparison.h"

/* Call it after comparison_set_events(). Ends pmcctl if no event can be sampled. */
void explain_choose_event(struct comparison *comparison);
/* Whether the command has a reference, and a change from it that is more than noise. */
bool explain_is_due(const struct comparison *comparison, const struct subject *subject);
void explain_print(struct output *output, const struct comparison *comparison,
		   const struct subject *subject, json_object *command);

#endif
