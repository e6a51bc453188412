// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/control.h"
#include "util/options.h"
#include "util/text.h"

/* Open at both ends, so that neither the open nor a writer's leaving holds anything up. */
static int open_fifo(const char *path)
{
	int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (descriptor < 0)
		fail(EXIT_USAGE, "cannot open %s for --control: %m", path);
	if (fstat(descriptor, &status) || !S_ISFIFO(status.st_mode))
		fail(EXIT_USAGE, "%s is not a FIFO; make one with mkfifo", path);
	return descriptor;
}

static int take_descriptor(const char *text)
{
	int descriptor = parse_number("--control fd:", text, 0, INT_MAX);

	if (fcntl(descriptor, F_GETFD) < 0)
		fail(EXIT_USAGE, "descriptor %d of --control is not open", descriptor);
	return descriptor;
}

void control_open(struct control *control, const char *text)
{
	char *copy = format("%s", text), *rest = copy;
	const char *kind = strsep(&rest, ":"), *orders = strsep(&rest, ",");
	int (*open_end)(const char *text) = strcmp(kind, "fd") ? open_fifo : take_descriptor;

	if (!orders || (strcmp(kind, "fd") && strcmp(kind, "fifo")))
		fail(EXIT_USAGE, "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", text);
	control->orders = open_end(orders);
	control->replies = rest && *rest ? open_end(rest) : -1;
	free(copy);
}

static enum order end_line(struct control *control)
{
	static const char *const words[] = {
		[ORDER_NONE] = "",
		[ORDER_ENABLE] = "enable",
		[ORDER_DISABLE] = "disable",
		[ORDER_PING] = "ping",
	};
	const char *line;

	control->line[control->length] = '\0';
	control->length = 0;
	line = trim(control->line + byte_order_mark(control->line));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(line, words[i]))
			return i;
	warnx("--control takes enable, disable and ping, not '%s'", printable(line));
	/* The sender may be waiting for a reply. */
	return ORDER_PING;
}

static bool is_spare_blank(const struct control *control, unsigned char byte)
{
	return isspace(byte) &&
	       (!control->length || isspace((unsigned char)control->line[control->length - 1]));
}

/* A byte at a time, so that poll() still sees the next order. */
enum order control_read(struct control *control)
{
	char byte;

	if (read(control->orders, &byte, 1) != 1) {
		control->orders = -1;
		return end_line(control);
	}
	if (byte == '\n' || byte == '\r' || !byte)
		return end_line(control);
	/* Blanks must not use up the room, and hide what follows them. */
	if (control->length < sizeof(control->line) - 1 && !is_spare_blank(control, byte))
		control->line[control->length++] = byte;
	return ORDER_NONE;
}

void control_acknowledge(const struct control *control)
{
	static const char reply[] = "ack\n";	/* perf sends the NUL too */
	sighandler_t previous;

	if (control->replies < 0)
		return;
	/* The counts must outlive a controller that has gone. */
	previous = signal(SIGPIPE, SIG_IGN);
	if (write(control->replies, reply, sizeof(reply)) < 0)
		warn("cannot acknowledge on --control");
	signal(SIGPIPE, previous);
}
