// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "output/bar.h"
#include "util/util.h"

#define BAR_WIDTH 25

char *percent_bar(struct count percent)
{
	char *bar;

	if (!has_value(&percent))
		return NULL;
	bar = format("[%*s]", BAR_WIDTH, "");
	/* An estimate can be over 100%. */
	memset(bar + 1, '=', lround(fmin(fmax(percent.value, 0), 100) * BAR_WIDTH / 100));
	return bar;
}
