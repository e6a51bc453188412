/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How stop talks to the daemon that start left with a set open, over a Unix
 * socket named after the set:
 *
 *	stop:	the form of output as a digit, then CSV's separator, then NUL
 *	daemon:	the totals in that form, then NUL
 *	stop:	NUL, once the totals are safely written
 *	daemon:	closes the set, then the socket
 *
 * If stop disconnects before that, the set keeps counting.
 */
#ifndef PMCCTL_DAEMON_H
#define PMCCTL_DAEMON_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

/* These return a socket, or -1 with errno set. */
int daemon_listen(const char *name);
int daemon_connect(const char *name);

/* The credentials of the other end; all ones if they cannot be had. */
struct ucred daemon_peer(int socket);
/* Sends text with its NUL. */
bool daemon_send(int socket, const char *text);
/* The next text, allocated; or NULL if the other end has gone. */
char *daemon_receive(int socket);

#endif
