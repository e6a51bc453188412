// SPDX-License-Identifier: GPL-2.0-only
/* All of pmcctl report. The first byte chooses the grouping, the form and the question. */
#include "cmd/commands.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	static const char *const groupings[] = { "function", "line", "object", "thread", "site" };
	static const char *const forms[] = { "-n", "-j", "-x,", "--folded", "--svg" };
	static const char *const questions[] = {
		"-n", "--children", "--callers=n", "--callees=n", "--interactive",
		"--sort=comm,sym", "--by=address", "--base",
	};
	unsigned char choice = input[0];
	char *path = (char *)as_profile(input + !!size, size - !!size);
	const char *question = questions[choice / 25 % (sizeof(questions) / sizeof(*questions))];
	char **arguments = (char *[]){
		"report", "-i", path, "--by", strdup(groupings[choice % 5]),
		(char *)forms[choice / 5 % 5], strdup(question),
		strcmp(question, "--base") ? "-n" : path, NULL
	};

	report_main(8, arguments);
}
