// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/holder.h"
#include "count/results.h"
#include "util/options.h"

struct holder {
	struct request request;
	struct pmc_set *set;
	uint64_t start_ns;
	int listener;
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl start NAME [OPTION]...\n"
		"Leave a set counting in the background, by default on every CPU. Its counts\n"
		"are in " SYSFS "/sets/NAME until 'pmcctl stop NAME'.\n\n"
		REQUEST_HELP,
	.letters = REQUEST_LETTERS,
	.options = (const struct option[]){ REQUEST_OPTIONS, {} },
};

static char *render_totals(const struct holder *holder, const char *order)
{
	struct snapshot totals = { .elapsed_ns = now_ns() - holder->start_ns };
	struct results results = { .request = &holder->request, .runs = &totals, .nr_runs = 1 };
	struct output output = { .form = order[0] - '0', .separator = order + 1 };
	size_t size;
	char *text;

	output.file = allocated(open_memstream(&text, &size));
	snapshot_take(&totals, holder->set, holder->request.split);
	results_print(&results, &output);
	fclose(output.file);
	snapshot_free(&totals);
	return text;
}

/* Returns true once the client has the totals. */
static bool serve(const struct holder *holder, int client)
{
	char *order, *totals = NULL, *receipt = NULL;
	uid_t user = holder_peer(client).uid;
	bool done;

	if (user && user != geteuid())
		return false;
	order = holder_receive(client);
	if (order && order[0] >= '0' + FORM_PEOPLE && order[0] <= '0' + FORM_JSON)
		totals = render_totals(holder, order);
	if (totals && holder_send(client, totals))
		receipt = holder_receive(client);
	done = receipt;
	free(receipt);
	free(totals);
	free(order);
	return done;
}

/* Also fills any standard descriptor that is closed, so that the set cannot land there. */
static int open_null(void)
{
	int null;

	do {
		null = open("/dev/null", O_RDWR);
		if (null < 0)
			fail(EXIT_TROUBLE, "cannot open /dev/null: %m");
	} while (null <= STDERR_FILENO);
	return null;
}

/* Nobody who waits for start's output, or wants to unmount its folder, is kept waiting. */
static void leave_caller(int ready)
{
	int null = open_null();

	if (chdir("/"))
		fail(EXIT_TROUBLE, "cannot go into the background: %m");
	for (int standard = 0; standard <= STDERR_FILENO; standard++)
		dup2(null, standard);
	close(null);
	holder_send(ready, "");
	close(ready);
}

/* Closes whatever else was inherited, and returns the one descriptor's new number. */
static int keep_only(int descriptor)
{
	int kept = dup2(descriptor, STDERR_FILENO + 1);

	closefrom(STDERR_FILENO + 2);
	return kept;
}

static _Noreturn void hold(struct holder *holder, int ready)
{
	ready = keep_only(ready);
	setsid();
	holder->set = request_open(&holder->request, holder->request.events);
	holder->listener = holder_listen(holder->request.name);
	if (holder->listener < 0)
		fail(EXIT_TROUBLE, "cannot listen for 'pmcctl stop %s': %m", holder->request.name);
	holder->start_ns = now_ns();
	checked(pmc_start(holder->set));
	leave_caller(ready);
	for (;;) {
		int client = accept(holder->listener, NULL, NULL);

		if (client < 0)
			exit(EXIT_TROUBLE);
		if (serve(holder, client))
			break;
		close(client);
	}
	/* The name must be free again before the client's socket closes. */
	close(holder->listener);
	pmc_close(holder->set);
	exit(EXIT_SUCCESS);
}

static int start_holder(struct holder *holder)
{
	int ready[2], status;
	char *news;
	pid_t pid;

	close(open_null());
	pid = socketpair(AF_UNIX, SOCK_STREAM, 0, ready) ? -1 : fork();
	if (pid < 0)
		fail(EXIT_TROUBLE, "cannot start a process: %m");
	if (!pid)
		hold(holder, ready[1]);
	close(ready[1]);
	news = holder_receive(ready[0]);
	if (news) {
		free(news);
		return EXIT_SUCCESS;
	}
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) :
								      EXIT_TROUBLE;
}

int start_main(int argc, char **argv)
{
	struct holder holder = { .request.events = events_new() };
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		request_option(&holder.request, option, optarg);
	if (optind == argc)
		fail(EXIT_USAGE, "start needs a name for the set; see 'pmcctl start --help'");
	limit_operands(argc, argv, 1);
	holder.request.name = argv[optind];
	request_complete(&holder.request, false);
	return start_holder(&holder);
}
