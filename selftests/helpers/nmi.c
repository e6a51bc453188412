// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "check.h"
#include "files.h"
#include "nmi.h"

#define TRACING	"/sys/kernel/tracing/"

void watch_nmis(void)
{
	check(!mount("none", TRACING, "tracefs", 0, NULL) || errno == EBUSY);
	close(must(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	write_text("1", TRACING "events/nmi/nmi_handler/enable");
}

struct verdicts nmi_verdicts(void)
{
	struct verdicts verdicts = {};
	char line[256];
	FILE *trace;

	write_text("0", TRACING "events/nmi/nmi_handler/enable");
	trace = fopen(TRACING "trace", "r");
	check(trace);
	while (fgets(line, sizeof(line), trace)) {
		verdicts.claimed += strstr(line, " on_nmi") && strstr(line, "handled: 1");
		verdicts.passed_on += strstr(line, " on_nmi") && strstr(line, "handled: 0");
	}
	fclose(trace);
	return verdicts;
}
