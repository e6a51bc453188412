// SPDX-License-Identifier: GPL-2.0-or-later
/* The cost of counting with pmc, perf_events and PAPI. See Documentation/performance.rst. */
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <linux/random.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cgroup.h"
#include "libpmc.h"
#include "measure.h"
#include "report.h"
#include "threads.h"

#define EXIT_USAGE	2

static const char usage[] =
	"usage: bench [--list] [--json FILE] [--module FILE] [ROW...]\n"
	"\n"
	"  ROW            a row's name, with the shell's wildcards (all rows)\n"
	"  --list         name the rows, the CPUs that each needs, and its unit\n"
	"  --json FILE    write every measurement there too\n"
	"  --module FILE  start without pmc.ko, and load it after the peers' turns\n";

struct options {
	const char *json;
	const char *module;
	bool list;
};

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "help", no_argument, NULL, 'h' }, { "json", required_argument, NULL, 'j' },
		{ "list", no_argument, NULL, 'l' }, { "module", required_argument, NULL, 'm' }, { }
	};
	struct options options = { };

	for (;;) {
		switch (getopt_long(argc, argv, "h", known, NULL)) {
		case -1:
			return options;
		case 'j':
			options.json = optarg;
			break;
		case 'l':
			options.list = true;
			break;
		case 'm':
			options.module = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "try --help");
		}
	}
}

static void want_rows(const char *pattern, bool *wanted)
{
	bool found = false;

	for (size_t i = 0; i < nr_rows; i++) {
		if (!fnmatch(pattern, rows[i].name, FNM_CASEFOLD)) {
			wanted[i] = true;
			found = true;
		}
	}
	if (!found)
		errx(EXIT_USAGE, "no row is called '%s'; --list names them", pattern);
}

static void list_rows(const bool *wanted)
{
	for (size_t i = 0; i < nr_rows; i++)
		if (wanted[i])
			printf("%-26s %u  %-12s  %s\n", rows[i].name,
			       scenario_cpus(rows[i].scenario), row_unit(&rows[i]), rows[i].text);
}

static void choose_rows(struct report *report, const bool *wanted)
{
	report->results = map_memory(nr_rows * sizeof(*report->results), MAP_SHARED);
	for (size_t i = 0; i < nr_rows; i++) {
		unsigned int cpus = scenario_cpus(rows[i].scenario);

		if (wanted[i] && cpus > report->nr_cpus)
			warnx("leaving out %s, which needs %u CPUs", rows[i].name, cpus);
		else if (wanted[i])
			report->results[report->count++].row = &rows[i];
	}
}

static bool needs_cgroup(const struct report *report)
{
	for (size_t i = 0; i < report->count; i++)
		if (report->results[i].row->scenario->request.cgroup)
			return true;
	return false;
}

static void check_machine(const struct options *options)
{
	bool loaded = !access("/dev/pmc", F_OK);

	if (geteuid())
		errx(EXIT_FAILURE, "real-time threads, kprobes and /proc/slabinfo need root");
	if (options->module && loaded)
		errx(EXIT_FAILURE, "pmc is loaded already; unload it, or leave out --module");
	if (!options->module && !loaded)
		errx(EXIT_FAILURE, "there is no /dev/pmc; load the module, or give --module");
}

/*
 * An emulated kernel finds no entropy at boot. Until it has some, each random number
 * costs thousands of instructions, and the slab allocator draws on them.
 */
static void seed_the_kernel(void)
{
	int fd = must(open("/dev/random", O_WRONLY | O_CLOEXEC), "open /dev/random");
	int bits = 256;

	must(ioctl(fd, RNDADDTOENTCNT, &bits), "seed the kernel");
	close(fd);
}

static char *kernel_command_line(void)
{
	FILE *file = fopen("/proc/cmdline", "re");
	char *line;

	must(file && fscanf(file, "%m[^\n]", &line) == 1 ? 0 : -1, "read /proc/cmdline");
	fclose(file);
	return line;
}

static void describe_machine(struct report *report)
{
	static struct pmc_info info;
	static struct utsname system;

	if (pmc_get_info(&info, sizeof(info)))
		errx(EXIT_FAILURE, "%s", pmc_error());
	uname(&system);
	report->cpu = info.name;
	report->kernel = system.release;
	report->command_line = kernel_command_line();
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct report report = { .nr_cpus = find_cpus(), .module_first = !options.module };
	bool *wanted = allocate(nr_rows * sizeof(*wanted)), whole;

	for (int i = optind; i < argc; i++)
		want_rows(argv[i], wanted);
	if (optind == argc)
		want_rows("*", wanted);
	if (options.list) {
		list_rows(wanted);
		return EXIT_SUCCESS;
	}

	check_machine(&options);
	if (in_test_machine())
		seed_the_kernel();
	choose_rows(&report, wanted);
	if (needs_cgroup(&report))
		make_cgroup();
	whole = measure_all(report.results, report.count, options.module);
	if (needs_cgroup(&report))
		remove_cgroup();
	describe_machine(&report);
	print_tables(&report);
	if (options.json)
		write_json(&report, options.json);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
