// SPDX-License-Identifier: GPL-2.0-only
/* All of pmcctl report. The first byte chooses the grouping and the form. */
#include "cmd/commands.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	static const char *const groupings[] = { "function", "line", "object", "thread", "site" };
	static const char *const forms[] = { NULL, "-j", "-x,", "--folded", "--svg" };
	unsigned char choice = input[0];
	char **arguments = (char *[]){
		"report", "-i", (char *)as_profile(input + !!size, size - !!size),
		"--by", strdup(groupings[choice % 5]), (char *)forms[choice / 5 % 5], NULL
	};

	report_main(arguments[5] ? 6 : 5, arguments);
}
