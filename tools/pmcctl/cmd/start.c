// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/unistd.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/daemon.h"
#include "count/results.h"
#include "util/options.h"

struct daemon {
	struct request request;
	struct sets sets;
	uint64_t start_ns;
	int listener;
};

enum { OPTION_READABLE_BY = OPTION_OWN };

static const struct syntax syntax = {
	.help = "Usage: pmcctl start NAME [OPTION]...\n"
		"Leave a set counting in the background, by default on every CPU. Its counts\n"
		"are in " SYSFS "/sets/NAME until 'pmcctl stop NAME'.\n\n"
		REQUEST_HELP
		"      --readable-by GROUP    let this group read the counts, and show them\n",
	.letters = REQUEST_LETTERS,
	.options = (const struct option[]){
		REQUEST_OPTIONS,
		{ "readable-by", required_argument, NULL, OPTION_READABLE_BY },
		{}
	},
};

static char *render_totals(const struct daemon *daemon, const char *query)
{
	struct snapshot totals = { .elapsed_ns = now_ns() - daemon->start_ns };
	struct results results = { .request = &daemon->request, .runs = &totals, .nr_runs = 1 };
	struct output output = { .form = query[0] - '0', .separator = query + 1 };
	size_t size;
	char *text;

	output.file = allocated(open_memstream(&text, &size));
	snapshot_take(&totals, &daemon->sets, daemon->request.split);
	results_print(&results, &output);
	fclose(output.file);
	snapshot_free(&totals);
	return text;
}

/* Returns true once the client has the totals. */
static bool serve(const struct daemon *daemon, int client)
{
	char *query, *totals = NULL, *receipt = NULL;
	uid_t user = daemon_peer(client).uid;
	bool done;

	if (user && user != geteuid())
		return false;
	query = daemon_receive(client);
	if (query && query[0] >= '0' + FORM_PEOPLE && query[0] <= '0' + FORM_JSON)
		totals = render_totals(daemon, query);
	if (totals && daemon_send(client, totals))
		receipt = daemon_receive(client);
	done = receipt;
	free(receipt);
	free(totals);
	free(query);
	return done;
}

/*
 * Releases the caller's pipes and working directory, so that the daemon blocks neither a reader
 * that waits for EOF nor an unmount. Then tells the parent that the set is counting.
 */
static void detach_from_caller(int ready)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0 || chdir("/"))
		fail(EXIT_TROUBLE, "cannot go into the background: %m");
	for (int standard = 0; standard <= STDERR_FILENO; standard++)
		dup2(null, standard);
	close(null);
	daemon_send(ready, "");
	close(ready);
}

/* Closes whatever else was inherited, and returns the one descriptor's new number. */
static int keep_only(int descriptor)
{
	int kept = dup2(descriptor, STDERR_FILENO + 1);

	/* musl has no function for it, nor has glibc before 2.34. */
	syscall(__NR_close_range, STDERR_FILENO + 2, ~0U, 0);
	return kept;
}

static _Noreturn void run_daemon(struct daemon *daemon, int ready)
{
	ready = keep_only(ready);
	setsid();
	daemon->sets = sets_open(&daemon->request, daemon->request.events);
	daemon->listener = daemon_listen(daemon->request.name);
	if (daemon->listener < 0)
		fail(EXIT_TROUBLE, "cannot listen for 'pmcctl stop %s': %m", daemon->request.name);
	daemon->start_ns = now_ns();
	sets_start(&daemon->sets);
	sets_seal(&daemon->sets);
	detach_from_caller(ready);
	for (;;) {
		int client = accept(daemon->listener, NULL, NULL);

		if (client < 0)
			exit(EXIT_TROUBLE);
		if (serve(daemon, client))
			break;
		close(client);
	}
	/* stop returns when its socket closes, and the name must be free for reuse by then. */
	close(daemon->listener);
	sets_close(&daemon->sets);
	exit(EXIT_SUCCESS);
}

static int start_daemon(struct daemon *daemon)
{
	int ready[2], status;
	char *reply;
	pid_t pid;

	pid = socketpair(AF_UNIX, SOCK_STREAM, 0, ready) ? -1 : fork();
	if (pid < 0)
		fail(EXIT_TROUBLE, "cannot start a process: %m");
	if (!pid)
		run_daemon(daemon, ready[1]);
	close(ready[1]);
	reply = daemon_receive(ready[0]);
	if (reply) {
		free(reply);
		return EXIT_SUCCESS;
	}
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) :
								      EXIT_TROUBLE;
}

static gid_t parse_group(const char *name)
{
	const struct group *group = getgrnam(name);

	if (group)
		return group->gr_gid;
	if (!*name || name[strspn(name, "0123456789")])
		fail(EXIT_USAGE,
		     "there is no group '%s'; give a name from 'getent group', or an id",
		     name);
	return parse_number("--readable-by", name, 0, (gid_t)-2);
}

static void take_option(struct request *request, int option, char *argument)
{
	if (request_option(request, option, argument))
		return;
	if (request->has_readers)
		fail(EXIT_USAGE, "give --readable-by once; a set's files have one group");
	request->has_readers = true;
	request->readers = parse_group(trim(argument));
}

int start_main(int argc, char **argv)
{
	struct daemon daemon = { .request.events = events_new() };
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(&daemon.request, option, optarg);
	if (optind == argc)
		fail(EXIT_USAGE, "start needs a name for the set; see 'pmcctl start --help'");
	limit_operands(argc, argv, 1);
	daemon.request.name = argv[optind];
	request_complete(&daemon.request, false);
	return start_daemon(&daemon);
}
