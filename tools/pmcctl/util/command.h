/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a command and waiting for it. */
#ifndef PMCCTL_COMMAND_H
#define PMCCTL_COMMAND_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define STATUS_NOT_EXECUTABLE	126
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNALLED	128		/* plus the signal */
#define NEVER			UINT64_MAX	/* as a timeout or a deadline */

struct command {
	char **argv;
	bool no_input;		/* standard input is /dev/null */
	bool no_output;		/* and so are standard output and error */
	bool replay_input;	/* set by command_replay_input() */
	off_t input_start;

	/* Runs in the child, which shares the caller's memory. Non-zero cancels the exec. */
	int (*before_exec)(void *context);
	void *context;

	pid_t pid;		/* 0 unless it is running */
	int status;		/* once it has ended, as a shell would give it */
	int signal;		/* the signal that killed it, or 0 */
	uint64_t user_ns;	/* its CPU time, with that of the children that it waited for */
	uint64_t system_ns;
};

/* What to say of a program's name that is really NAME=VALUE, as a shell takes it; else NULL. */
const char *assignment_hint(const char *word);

/*
 * Returns false if the command did not start: with a message and a status of
 * 126 or 127, or with a status of 0 if before_exec() cancelled it. If pmcctl
 * fails while the command runs, the command gets SIGTERM.
 */
bool command_start(struct command *command);
/* Makes every start read standard input from where it is now; false unless it is a file. */
bool command_replay_input(struct command *command);
/*
 * Sleeps once: until a signal, an event on @set or on @other (which may be NULL), or the timeout.
 * Returns false when the measurement is over. That is when the command has ended, or, with no
 * command, when pmcctl is interrupted or the set's last thread has exited. Fills in
 * @other->revents.
 */
bool command_poll(struct command *command, struct pollfd *set, struct pollfd *other,
		  uint64_t timeout_ns);
void command_wait(struct command *command);
void command_terminate(struct command *command);

/*
 * From the first call on, SIGINT and SIGTERM no longer end pmcctl. They, and SIGCHLD, arrive on
 * the descriptor that is returned, which command_poll() and command_wait() read.
 */
int signal_descriptor(void);
/* The signal that asked pmcctl to finish, or 0. */
int interruption(void);
/*
 * A write that blocks keeps pmcctl from reading its signals. From this call on, SIGTERM ends
 * pmcctl and its command within a second if @descriptor or standard error takes no more.
 */
void watch_output(int descriptor);

#endif
