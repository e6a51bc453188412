/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's --control protocol: lines that enable and disable counting, each acknowledged. */
#ifndef PMCCTL_CONTROL_H
#define PMCCTL_CONTROL_H

#include <stddef.h>

enum order { ORDER_NONE, ORDER_ENABLE, ORDER_DISABLE, ORDER_PING };

struct control {
	int orders;		/* a descriptor to poll, or -1 */
	int replies;		/* or -1 */
	char line[32];
	size_t length;
};

#define NO_CONTROL { .orders = -1, .replies = -1 }

/* Takes "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
void control_open(struct control *control, const char *text);
/* Call when the descriptor is readable. Gives ORDER_NONE until a line is whole. */
enum order control_read(struct control *control);
void control_acknowledge(const struct control *control);

#endif
