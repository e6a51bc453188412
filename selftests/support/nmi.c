// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "check.h"
#include "files.h"
#include "nmi.h"

#define TRACING	"/sys/kernel/tracing/"

#define SLOW_TRACES	16

static void mount_tracing(void)
{
	check(!mount("none", TRACING, "tracefs", 0, NULL) || errno == EBUSY);
}

void slow_down_nmis(bool slow)
{
	mount_tracing();
	for (int i = 0; i < SLOW_TRACES; i++) {
		char directory[64];

		snprintf(directory, sizeof(directory), TRACING "instances/slow%d", i);
		if (!slow) {
			must(rmdir(directory));
			continue;
		}
		must(mkdir(directory, 0700));
		write_text("1", "%s/options/stacktrace", directory);
		write_text("1", "%s/events/nmi/nmi_handler/enable", directory);
	}
}

void watch_nmis(void)
{
	mount_tracing();
	close(must(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	write_text("1", TRACING "events/nmi/nmi_handler/enable");
}

struct nmi_counts end_nmi_watch(void)
{
	struct nmi_counts nmis = {};
	char line[256];
	FILE *trace;

	write_text("0", TRACING "events/nmi/nmi_handler/enable");
	trace = fopen(TRACING "trace", "r");
	check(trace);
	while (fgets(line, sizeof(line), trace)) {
		nmis.claimed += strstr(line, " on_nmi") && strstr(line, "handled: 1");
		nmis.passed_on += strstr(line, " on_nmi") && strstr(line, "handled: 0");
	}
	fclose(trace);
	return nmis;
}
