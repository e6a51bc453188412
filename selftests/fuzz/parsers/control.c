// SPDX-License-Identifier: GPL-2.0-only
/* The commands of --control. A line that does not spell a command must not be taken for one. */
#include <fcntl.h>

#include "count/control.h"
#include "harness.h"

static void check_order(enum order order, const char *line)
{
	assert(order != ORDER_ENABLE || strcasestr(line, "enable"));
	assert(order != ORDER_DISABLE || strcasestr(line, "disable"));
}

void parse(const char *input, size_t size)
{
	struct control control = NO_CONTROL;
	const char *line = input;

	control.orders = open(as_file(input, size), O_RDONLY);
	for (const char *next = input; control.orders >= 0; next++) {
		enum order order = control_read(&control);

		if (strchr("\r\n", *next)) {
			check_order(order, strndupa(line, next - line));
			line = next + 1;
		} else {
			assert(order == ORDER_NONE);
		}
	}
}
