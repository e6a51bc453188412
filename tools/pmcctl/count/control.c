// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/control.h"
#include "util/options.h"
#include "util/text.h"

/* With O_RDWR, open() does not wait for the other end, and a writer that closes gives no EOF. */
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
	return parse_descriptor("--control", text);
}

void control_open(struct control *control, const char *text)
{
	char *copy = format("%s", text), *rest = copy;
	const char *kind = strsep(&rest, ":"), *ctl = strsep(&rest, ",");
	int (*open_one)(const char *text) = strcmp(kind, "fd") ? open_fifo : take_descriptor;

	if (!ctl || (strcmp(kind, "fd") && strcmp(kind, "fifo")))
		fail(EXIT_USAGE, "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", text);
	control->ctl_fd = open_one(ctl);
	control->ack_fd = rest && *rest ? open_one(rest) : -1;
	free(copy);
}

static enum control_command end_line(struct control *control)
{
	static const char *const words[] = {
		[CONTROL_NONE] = "",
		[CONTROL_ENABLE] = "enable",
		[CONTROL_DISABLE] = "disable",
		[CONTROL_PING] = "ping",
	};
	const char *line;

	control->line[control->length] = '\0';
	control->length = 0;
	line = trim(control->line + byte_order_mark(control->line));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(line, words[i]))
			return i;
	warnx("--control takes enable, disable and ping, not '%s'", printable(line));
	/* Treat it as a ping, because the sender may be waiting for the reply. */
	return CONTROL_PING;
}

static bool is_extra_space(const struct control *control, unsigned char byte)
{
	return isspace(byte) &&
	       (!control->length || isspace((unsigned char)control->line[control->length - 1]));
}

/* Reads one byte, since poll() would not report a command that had been read into a buffer. */
enum control_command control_read(struct control *control)
{
	char byte;

	if (read(control->ctl_fd, &byte, 1) != 1) {
		control->ctl_fd = -1;
		return end_line(control);
	}
	if (byte == '\n' || byte == '\r' || !byte)
		return end_line(control);
	/* Collapse spaces, so that they cannot fill the buffer and hide the rest of a line. */
	if (control->length < sizeof(control->line) - 1 && !is_extra_space(control, byte))
		control->line[control->length++] = byte;
	return CONTROL_NONE;
}

void control_acknowledge(const struct control *control)
{
	static const char reply[] = "ack\n";	/* perf sends the NUL too */
	sighandler_t previous;

	if (control->ack_fd < 0)
		return;
	/* If the controller has closed its end, pmcctl must still live to print the counts. */
	previous = signal(SIGPIPE, SIG_IGN);
	if (write(control->ack_fd, reply, sizeof(reply)) < 0)
		warn("cannot acknowledge on --control");
	signal(SIGPIPE, previous);
}
