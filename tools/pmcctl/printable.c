// SPDX-License-Identifier: GPL-2.0-or-later
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "lookup.h"
#include "printable.h"

static void replace_unprintable(char *text)
{
	static locale_t utf8;
	locale_t previous;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (*text) {
		wchar_t letter;
		ssize_t length = mbrtowc(&letter, text, MB_CUR_MAX, &(mbstate_t){});

		if (length > 0 && iswprint(letter))
			text += length;
		else
			*text++ = '?';
	}
	uselocale(previous);
}

const char *printable(const char *text)
{
	const char *next = text, *result;
	char *copy;

	while (*next >= ' ' && *next <= '~')
		next++;
	if (!*next)
		return text;
	copy = format("%s", text);
	replace_unprintable(copy);
	result = intern(copy);
	free(copy);
	return result;
}
