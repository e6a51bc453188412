// SPDX-License-Identifier: MIT
/* Each thread's last failure. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "error.h"

static __per_thread struct {
	unsigned int reason;
	int event;
} last = { .event = NO_EVENT };

static pthread_key_t text_key;
static bool have_text_key;

/* The destructor is libc's, since a plugin that holds this code may go before the thread does. */
static void create_text_key(void)
{
	__atomic_store_n(&have_text_key, !pthread_key_create(&text_key, free), __ATOMIC_RELEASE);
}

static char *last_text(void)
{
	if (!__atomic_load_n(&have_text_key, __ATOMIC_ACQUIRE))
		return NULL;
	return pthread_getspecific(text_key);
}

/* Each load of a plugin would otherwise use up a key. The priority runs this after its own. */
static void __attribute__((__destructor__(101))) delete_text_key(void)
{
	char *text = last_text();

	if (__atomic_exchange_n(&have_text_key, false, __ATOMIC_RELAXED))
		pthread_key_delete(text_key);
	free(text);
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
	char *old = last_text();

	for (char *at = text; at && *at; at++)
		if ((unsigned char)*at < ' ' || *at == '\x7f')
			*at = '?';
	pthread_once(&once, create_text_key);
	if (__atomic_load_n(&have_text_key, __ATOMIC_RELAXED) &&
	    !pthread_setspecific(text_key, text))
		free(old);
	else
		free(text);
}

int pmc__fail(int error, unsigned int reason, const char *text, ...)
{
	va_list args;

	va_start(args, text);
	store_text(format(text, args));
	va_end(args);
	last.reason = error == ENOMEM ? PMC_REASON_NO_MEMORY : reason;
	last.event = NO_EVENT;
	errno = error;
	return -1;
}

int pmc__fail_system(const char *action)
{
	struct rlimit limit;

	if (errno == EMFILE && !getrlimit(RLIMIT_NOFILE, &limit))
		return pmc__fail(EMFILE, PMC_REASON_SYSTEM,
				 "cannot %s: %m; raise the limit of %llu with 'ulimit -n'", action,
				 (unsigned long long)limit.rlim_cur);
	return pmc__fail(errno, PMC_REASON_SYSTEM, "cannot %s: %m", action);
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
	return last_text() ?: pmc_reason_text(last.reason);
}

unsigned int pmc_error_reason(void)
{
	return last.reason;
}

int pmc_error_event(void)
{
	return last.event;
}
