// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/daemon.h"
#include "output/output.h"
#include "util/options.h"

#define PATIENCE_SECONDS 3

static const struct syntax syntax = {
	.help = "Usage: pmcctl stop NAME [OPTION]...\n"
		"Print the totals of a set that 'pmcctl start' left counting, and remove it.\n\n"
		OUTPUT_HELP,
	.letters = OUTPUT_LETTERS,
	.options = (const struct option[]){ OUTPUT_OPTIONS, {} },
};

/* The group of --readable-by can read the files too. */
static bool is_another_users(const char *name)
{
	char *path = format(SYSFS "/sets/%s", name);
	struct stat status;
	bool other = !stat(path, &status) && geteuid() && status.st_uid != geteuid();

	free(path);
	return other;
}

static pid_t find_owner(const char *name)
{
	char *text = strchr(name, '/') ? NULL : read_line(SYSFS "/sets/%s/pid", name);
	pid_t pid;

	if (text ? is_another_users(name) : errno == EACCES)
		fail(EXIT_TROUBLE,
		     "the set '%s' is another user's; stop it as that user or as root", name);
	if (!text)
		fail(EXIT_TROUBLE, "there is no set '%s'; 'pmcctl show' lists those that exist",
		     name);
	pid = atoi(text);
	free(text);
	return pid;
}

static void refuse_if_stopped(const char *name, pid_t owner)
{
	char *status = read_line("/proc/%d/stat", owner);
	const char *after_comm = status ? strrchr(status, ')') : NULL;

	if (after_comm && !strncmp(after_comm, ") T", strlen(") T")))
		fail(EXIT_TROUBLE,
		     "process %d, which holds the set '%s', is stopped; run 'kill -CONT %d' first",
		     owner, name, owner);
	free(status);
}

/* The daemon may also be frozen, traced or busy with another stop, all of which can end. */
static char *await_reply(int socket, const char *name, pid_t owner)
{
	struct pollfd reply = { .fd = socket, .events = POLLIN };

	for (int seconds = 1; !poll(&reply, 1, 1000); seconds++) {
		refuse_if_stopped(name, owner);
		if (seconds == PATIENCE_SECONDS)
			warnx("waiting for process %d, which holds the set '%s'", owner, name);
	}
	return daemon_receive(socket);
}

/* The set of a second cgroup is called NAME.2, and ends with NAME. */
static void refuse_if_part(const char *name, pid_t owner)
{
	const char *dot = strrchr(name, '.');
	int length = dot ? dot - name : 0;
	char *pid = dot ? read_line(SYSFS "/sets/%.*s/pid", length, name) : NULL;

	if (pid && atoi(pid) == owner)
		fail(EXIT_TROUBLE, "the set '%s' is a part of '%.*s'; stop that", name, length,
		     name);
	free(pid);
}

static int connect_to_daemon(const char *name, pid_t owner)
{
	int socket;

	refuse_if_part(name, owner);
	refuse_if_stopped(name, owner);
	socket = daemon_connect(name);
	/* Any process can bind an abstract address, so check that the peer owns the set. */
	if (socket < 0 || daemon_peer(socket).pid != owner)
		fail(EXIT_TROUBLE,
		     "the set '%s' was not left by 'pmcctl start' in this network namespace; it ends with process %d",
		     name, owner);
	return socket;
}

int stop_main(int argc, char **argv)
{
	struct output output = { .separator = "" };
	char *query, *totals = NULL;
	int option, socket;
	const char *name;
	pid_t owner;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		output_option(&output, option, optarg);
	if (optind == argc)
		fail(EXIT_USAGE, "stop needs the name of a set; see 'pmcctl stop --help'");
	limit_operands(argc, argv, 1);
	name = argv[optind];
	owner = find_owner(name);
	socket = connect_to_daemon(name, owner);
	output_open(&output, STDOUT_FILENO);

	query = format("%d%s", output.form, output.separator);
	if (daemon_send(socket, query))
		totals = await_reply(socket, name, owner);
	if (!totals)
		fail(EXIT_TROUBLE, "the daemon of '%s' ended without giving its totals", name);
	fputs(totals, output.file);
	output_flush(&output);
	daemon_send(socket, "");
	free(await_reply(socket, name, owner));
	free(totals);
	free(query);
	return EXIT_SUCCESS;
}
