// SPDX-License-Identifier: MIT
/* Each thread's last failure. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"

static __per_thread struct {
	char *text;
	unsigned int reason;
	int event;
} last = { .event = NO_EVENT };

static pthread_key_t exit_key;
static bool have_exit_key;

static void free_text(void *unused __always_unused)
{
	free(last.text);
	last.text = NULL;
}

static void create_exit_key(void)
{
	have_exit_key = !pthread_key_create(&exit_key, free_text);
}

static __printf(1, 0) char *format(const char *text, va_list args)
{
	char *result;

	return vasprintf(&result, text, args) < 0 ? NULL : result;
}

/* Messages quote the user's text. Replace control characters, to keep each one printable line. */
static void store_text(char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	for (char *at = text; at && *at; at++)
		if ((unsigned char)*at < ' ' || *at == '\x7f')
			*at = '?';
	free(last.text);
	last.text = text;
	pthread_once(&once, create_exit_key);
	if (have_exit_key)
		pthread_setspecific(exit_key, &last);
}

int pmc__fail(int error, unsigned int reason, const char *text, ...)
{
	va_list args;

	va_start(args, text);
	store_text(format(text, args));
	va_end(args);
	last.reason = reason;
	last.event = NO_EVENT;
	errno = error;
	return -1;
}

int pmc__fail_system(const char *action)
{
	return pmc__fail(errno, PMC_REASON_SYSTEM, "cannot %s: %m%s", action,
			 errno == EMFILE ? "; raise the limit with 'ulimit -n'" : "");
}

int pmc__set_error_event(int event)
{
	last.event = event;
	return -1;
}

int pmc__prefix_error(const char *text, ...)
{
	int error = errno;
	char *prefix, *whole;
	va_list args;

	va_start(args, text);
	prefix = format(text, args);
	va_end(args);
	if (prefix && asprintf(&whole, "%s: %s", prefix, pmc_error()) >= 0)
		store_text(whole);
	free(prefix);
	errno = error;
	return -1;
}

const char *pmc_error(void)
{
	return last.text ?: pmc_reason_text(last.reason);
}

unsigned int pmc_error_reason(void)
{
	return last.reason;
}

int pmc_error_event(void)
{
	return last.event;
}
