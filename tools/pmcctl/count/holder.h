/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How stop talks to the process that start left holding a set, over a local
 * socket named after the set:
 *
 *	stop:	the form of output as a digit, then CSV's separator, then NUL
 *	holder:	the totals in that form, then NUL
 *	stop:	NUL, once the totals are safely written
 *	holder:	closes the set, then the socket
 *
 * If stop goes away sooner, the set counts on.
 */
#ifndef PMCCTL_HOLDER_H
#define PMCCTL_HOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

/* These return a socket, or -1 with errno set. */
int holder_listen(const char *name);
int holder_connect(const char *name);

/* The credentials of the other end; all ones if they cannot be had. */
struct ucred holder_peer(int socket);
/* Sends text with its NUL. */
bool holder_send(int socket, const char *text);
/* The next text, allocated; or NULL if the other end has gone. */
char *holder_receive(int socket);

#endif
