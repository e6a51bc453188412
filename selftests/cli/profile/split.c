// SPDX-License-Identifier: GPL-2.0-only
/* split MODE TURNS: spend 7 * TURNS and 3 * TURNS of a loop in two places, which MODE chooses. */
#include <dlfcn.h>
#include <err.h>
#include <libpmc_profile.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static unsigned long turns;

static __attribute__((noipa)) void seven(void)
{
	SPIN(7 * turns);
}

static __attribute__((noipa)) void three(void)
{
	SPIN(3 * turns);
}

static __attribute__((noipa)) void functions(void)
{
	seven();
	three();
}

static void for_ever(void)
{
	for (;;)
		functions();
}

static void *run_plugin(const char *name, unsigned long share)
{
	void *library = dlopen(name, RTLD_NOW);
	void (*run)(unsigned long turns) = library ? dlsym(library, "plugin_run") : NULL;

	if (!run)
		errx(1, "%s", dlerror());
	run(share * turns);
	dlclose(library);
	return run;
}

static void libraries(void)
{
	void *first = run_plugin("libseven.so", 7);

	if (run_plugin("libthree.so", 3) != first)
		errx(1, "the second library did not take the first one's address");
}

static pthread_barrier_t swapped;
static void (*plugin_call)(void (*work)(void));

static void *run_in_both_plugins(void *unused)
{
	pthread_barrier_wait(&swapped);
	plugin_call(seven);
	pthread_barrier_wait(&swapped);
	pthread_barrier_wait(&swapped);
	plugin_call(three);
	pthread_barrier_wait(&swapped);
	return NULL;
}

static void idle(void)
{
}

/* The thread that is sampled takes no fault, and the library is only ever its caller. */
static void swapped_callers(void)
{
	static const char * const names[] = { "libseven.so", "libthree.so" };
	pthread_t thread;

	pthread_barrier_init(&swapped, NULL, 2);
	if (pthread_create(&thread, NULL, run_in_both_plugins, NULL))
		errx(1, "cannot start a thread");
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(names[i], RTLD_NOW);
		void *call = library ? dlsym(library, "plugin_call") : NULL;

		if (!call || (i && call != plugin_call))
			errx(1, "%s is not where the first library was", names[i]);
		plugin_call = call;
		plugin_call(idle);
		pthread_barrier_wait(&swapped);
		pthread_barrier_wait(&swapped);
		dlclose(library);
	}
	pthread_join(thread, NULL);
}

static void in_child(void (*work)(void))
{
	pid_t child = fork();
	int status;

	if (!child) {
		work();
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "a child failed");
}

static void children(void)
{
	in_child(seven);
	in_child(three);
}

static void *named_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	if (strcmp(name, "seven"))
		three();
	else
		seven();
	return NULL;
}

static void threads(void)
{
	pthread_t first, second;

	if (pthread_create(&first, NULL, named_thread, "seven") ||
	    pthread_create(&second, NULL, named_thread, "three"))
		errx(1, "cannot start a thread");
	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

static void jit(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	char *code = mmap(NULL, 2 * sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		err(1, "cannot generate code");
	puts(path);
	for (int i = 0; i < 2; i++, code += sizeof(loop)) {
		memcpy(code, loop, sizeof(loop));
		fprintf(map, "%p %zx jitted %s\n", code, sizeof(loop), i ? "three" : "seven");
		((void (*)(unsigned long turns))code)((i ? 3 : 7) * turns * TURN_INSTRUCTIONS / 2);
	}
	fclose(map);
}

static void publish(void)
{
	if (pmc_sites_enable() || pmc_name_method(1, "method"))
		errx(1, "%s", pmc_error());
}

static void *at_site_seven(void *unused)
{
	pmc_site_set(1, 7);
	seven();
	return NULL;
}

static void at_site_three(void)
{
	pmc_site_set(1, 3);
	three();
}

/* One site is another thread's and one a child's, while this thread waits at a third. */
static void sites(void)
{
	pthread_t thread;

	publish();
	pmc_site_set(1, 99);
	if (pthread_create(&thread, NULL, at_site_seven, NULL))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
	in_child(at_site_three);
}

/* Prints a line when it has given its names, for a profiler that is to come only then. */
static void sites_for_ever(void)
{
	publish();
	puts("ready");
	fflush(stdout);
	for (;;) {
		at_site_seven(NULL);
		at_site_three();
	}
}

/* Turns of one length could divide the period, and put every sample on a few instructions. */
static void system_calls(void)
{
	for (unsigned long i = 0; i < turns; i++) {
		getppid();
		if (random() % 2)
			getrusage(RUSAGE_SELF, &(struct rusage){});
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "functions", functions },
		{ "for-ever", for_ever },
		{ "libraries", libraries },
		{ "swapped-callers", swapped_callers },
		{ "children", children },
		{ "threads", threads },
		{ "jit", jit },
		{ "sites", sites },
		{ "sites-for-ever", sites_for_ever },
		{ "system-calls", system_calls },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			turns = strtoul(argv[2], NULL, 10);
			modes[i].run();
			return 0;
		}
	}
	errx(2, "usage: split MODE TURNS");
}
