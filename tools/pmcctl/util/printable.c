// SPDX-License-Identifier: GPL-2.0-or-later
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "util/lookup.h"
#include "util/printable.h"

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static void replace_bytes(char *text, bool unprintable_too)
{
	static locale_t utf8;
	locale_t previous;

	if (is_plain(text))
		return;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (*text) {
		wchar_t letter;
		ssize_t length = mbrtowc(&letter, text, MB_CUR_MAX, &(mbstate_t){});

		if (length > 0 && (!unprintable_too || iswprint(letter)))
			text += length;
		else
			*text++ = '?';
	}
	uselocale(previous);
}

void replace_stray_bytes(char *text)
{
	replace_bytes(text, false);
}

const char *printable(const char *text)
{
	const char *result;
	char *copy;

	if (is_plain(text))
		return text;
	copy = format("%s", text);
	replace_bytes(copy, true);
	result = intern(copy);
	free(copy);
	return result;
}
