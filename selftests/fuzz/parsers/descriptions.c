// SPDX-License-Identifier: GPL-2.0-only
/* Reads a named set's description, and computes its metrics. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "monitor/description.h"

void parse(const char *input, size_t size)
{
	const struct count counts[] = { count_exact(7), count_absent(PMC_REASON_ROTATED) };
	struct description description;
	char *text = strndup(input, size);

	description_parse(&description, text, ARRAY_SIZE(counts));
	for (size_t i = 0; i < description.metrics.count; i++) {
		struct count result = metric_evaluate(&description.metrics.list[i], counts,
						      count_exact(1));

		free(describe_marks(&result));
	}
	free(text);
}
