/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's --control protocol: lines that enable and disable counting, each acknowledged. */
#ifndef PMCCTL_CONTROL_H
#define PMCCTL_CONTROL_H

#include <stddef.h>

enum control_command { CONTROL_NONE, CONTROL_ENABLE, CONTROL_DISABLE, CONTROL_PING };

struct control {
	int ctl_fd;		/* a descriptor to poll, or -1 */
	int ack_fd;		/* or -1 */
	char line[32];
	size_t length;
};

#define NO_CONTROL { .ctl_fd = -1, .ack_fd = -1 }

/* Takes "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
void control_open(struct control *control, const char *text);
/* Call when the descriptor is readable. Gives CONTROL_NONE until a line is whole. */
enum control_command control_read(struct control *control);
void control_acknowledge(const struct control *control);

#endif
