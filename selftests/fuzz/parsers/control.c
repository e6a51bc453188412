// SPDX-License-Identifier: GPL-2.0-only
/* The commands of --control. A line that does not spell a command must not be taken for one. */
#include <fcntl.h>

#include "count/control.h"
#include "harness.h"

static void check_command(enum control_command command, const char *line)
{
	assert(command != CONTROL_ENABLE || strcasestr(line, "enable"));
	assert(command != CONTROL_DISABLE || strcasestr(line, "disable"));
}

void parse(const char *input, size_t size)
{
	struct control control = NO_CONTROL;
	const char *line = input;

	control.ctl_fd = open(as_file(input, size), O_RDONLY);
	for (const char *next = input; control.ctl_fd >= 0; next++) {
		enum control_command command = control_read(&control);

		if (strchr("\r\n", *next)) {
			check_command(command, strndupa(line, next - line));
			line = next + 1;
		} else {
			assert(command == CONTROL_NONE);
		}
	}
}
