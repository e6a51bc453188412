// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/command.h"
#include "util/util.h"

static int signals = -1;
static sigset_t inherited_mask;
static int interrupted_by;
/* Signal handlers read these. */
static atomic_int running_pid, watched_output;
static atomic_bool terminated;
/*
 * The errno of a vfork() child that failed to exec. It is atomic because the compiler would drop
 * a plain store that comes just before _exit().
 */
static atomic_int exec_error;

static void terminate(pid_t pid)
{
	if (!pid)
		return;
	kill(pid, SIGTERM);
	/* A stopped process would keep that signal pending for ever. */
	kill(pid, SIGCONT);
}

static void terminate_running(void)
{
	terminate(running_pid);
}

static void die_of_signal(int number)
{
	terminate_running();
	signal(number, SIG_DFL);
	raise(number);
}

/* A write may fail with an error or with a signal. Neither must leave the command running. */
static void terminate_on_failure(void)
{
	static const int fatal[] = { SIGPIPE, SIGXFSZ };

	atexit(terminate_running);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (signal(fatal[i], die_of_signal) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

int signal_descriptor(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGCHLD };
	sigset_t mask;

	if (signals >= 0)
		return signals;
	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		sigaddset(&mask, caught[i]);
		/* A shell's background job ignores SIGINT, and the command would inherit that. */
		signal(caught[i], SIG_DFL);
	}
	sigprocmask(SIG_BLOCK, &mask, &inherited_mask);
	signals = signalfd(-1, &mask, SFD_CLOEXEC);
	if (signals < 0)
		fail(EXIT_TROUBLE, "cannot catch signals: %m");
	terminate_on_failure();
	return signals;
}

int interruption(void)
{
	return interrupted_by;
}

static bool is_stalled(int descriptor)
{
	return !poll(&(struct pollfd){ .fd = descriptor, .events = POLLOUT }, 1, 0);
}

static void exit_if_stalled(int number __always_unused)
{
	int error = errno;
	sigset_t pending;

	sigpending(&pending);
	if ((terminated || sigismember(&pending, SIGTERM)) &&
	    (is_stalled(watched_output) || is_stalled(STDERR_FILENO))) {
		terminate_running();
		_exit(STATUS_SIGNALLED + SIGTERM);
	}
	errno = error;
}

void watch_output(int descriptor)
{
	const struct sigaction action = { .sa_handler = exit_if_stalled, .sa_flags = SA_RESTART };
	const struct itimerval every_second = { .it_interval.tv_sec = 1, .it_value.tv_sec = 1 };

	watched_output = descriptor;
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &every_second, NULL);
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * 1000;
}

static void reap(struct command *command, int options)
{
	struct rusage usage;
	int status;

	if (wait4(command->pid, &status, options, &usage) != command->pid)
		return;
	command->user_ns = nanoseconds(usage.ru_utime);
	command->system_ns = nanoseconds(usage.ru_stime);
	command->pid = 0;
	running_pid = 0;
	command->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					      STATUS_SIGNALLED + command->signal;
}

/* Reads one signal. Passes an interrupt on to the command, or reaps the command if it ended. */
static void take_signal(struct command *command)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo != SIGCHLD)
		interrupted_by = info.ssi_signo;
	if (info.ssi_signo == SIGTERM)
		terminated = true;
	if (!command->pid)
		return;
	if (info.ssi_signo == SIGCHLD)
		reap(command, WNOHANG);
	else if (info.ssi_code != SI_KERNEL)	/* a terminal has signalled the command too */
		kill(command->pid, info.ssi_signo);
}

static int redirect_to_null(const struct command *command)
{
	int null;

	if (!command->no_input && !command->no_output)
		return 0;
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0 || (command->no_input && dup2(null, STDIN_FILENO) < 0))
		return -1;
	if (command->no_output && (dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0))
		return -1;
	return 0;
}

static _Noreturn void exec_child(const struct command *command)
{
	if (command->before_exec && command->before_exec(command->context)) {
		errno = ECANCELED;
	} else if (!redirect_to_null(command)) {
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvp(command->argv[0], command->argv);
	}
	exec_error = errno;
	_exit(0);
}

/* posix_spawnp() cannot call before_exec(), and does not run a script that lacks "#!". */
static pid_t spawn(const struct command *command)
{
	pid_t pid = vfork();

	if (!pid)
		exec_child(command);
	return pid;
}

bool command_replay_input(struct command *command)
{
	command->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	command->replay_input = command->input_start >= 0;
	return command->replay_input;
}

const char *assignment_hint(const char *word)
{
	const char *end = word;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	if (end == word || *end != '=' || !access(word, X_OK))
		return NULL;
	return "variables need a shell: write sh -c '...', or put env before them";
}

bool command_start(struct command *command)
{
	signal_descriptor();
	if (command->replay_input)
		lseek(STDIN_FILENO, command->input_start, SEEK_SET);
	exec_error = 0;
	command->pid = spawn(command);
	if (command->pid < 0)
		fail(EXIT_TROUBLE, "cannot start a process: %m");
	running_pid = command->pid;
	if (!exec_error)
		return true;
	reap(command, 0);
	if (exec_error != ECANCELED) {
		warnx("cannot run '%s': %s", command->argv[0],
		      assignment_hint(command->argv[0]) ?: strerror(exec_error));
		command->status = exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
	}
	return false;
}

bool command_poll(struct command *command, struct pollfd *set, struct pollfd *other,
		  uint64_t timeout_ns)
{
	enum { SIGNALS, SET, OTHER };
	struct timespec timeout = { timeout_ns / NSEC_PER_SEC, timeout_ns % NSEC_PER_SEC };
	struct pollfd sources[] = {
		[SIGNALS] = { .fd = signal_descriptor(), .events = POLLIN },
		[SET] = *set,
		[OTHER] = other ? *other : (struct pollfd){ .fd = -1 },
	};

	if (ppoll(sources, ARRAY_SIZE(sources), timeout_ns == NEVER ? NULL : &timeout, NULL) < 0 &&
	    errno != EINTR)
		fail(EXIT_TROUBLE, "cannot wait: %m");
	if (other)
		other->revents = sources[OTHER].revents;
	if (sources[SIGNALS].revents)
		take_signal(command);
	/* POLLHUP stays set, so polling the set again would spin until the command ends. */
	if (sources[SET].revents & POLLHUP)
		set->fd = -1;
	/* A command may survive an interrupt, as a shell does, so only its exit counts. */
	if (command->argv)
		return command->pid;
	return !interrupted_by && !(sources[SET].revents & POLLHUP);
}

void command_wait(struct command *command)
{
	while (command->pid)
		take_signal(command);
}

void command_terminate(struct command *command)
{
	terminate(command->pid);
}
