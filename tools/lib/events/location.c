// SPDX-License-Identifier: MIT
/* Where the event data is. make install compiles this one file again, for its PREFIX. */
#include <stdlib.h>

#include "datafile.h"

#ifndef EVENT_DATA
#define EVENT_DATA	"/usr/share/pmc/events.dat"
#endif

const char *pmc__data_path(void)
{
	const char *chosen = secure_getenv("PMC_EVENT_DATA");

	return chosen && *chosen ? chosen : EVENT_DATA;
}
