// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "util/lookup.h"
#include "util/text.h"
#include "util/util.h"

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
		wchar_t character;
		ssize_t length = mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){});

		if (length > 0 && (!unprintable_too || iswprint(character)))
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

static bool is_escape(const char *text, char quote)
{
	if (text[0] != '\\' || !text[1] || quote == '\'')
		return false;
	return !quote || strchr("\"\\$`", text[1]);
}

static bool is_shell_operator(char character)
{
	return character && strchr("|&;<>", character);
}

static bool ends_word(char character)
{
	return isspace((unsigned char)character) || is_shell_operator(character);
}

/* Copies one word without its quoting. Returns its end, or NULL inside a quote. */
static const char *copy_word(const char *from, char *to)
{
	char quote = 0;

	for (; *from && (quote || !ends_word(*from)); from++) {
		if (is_escape(from, quote))
			*to++ = *++from;
		else if (*from == quote)
			quote = 0;
		else if (!quote && (*from == '"' || *from == '\''))
			quote = *from;
		else
			*to++ = *from;
	}
	return quote ? NULL : from;
}

static const char *copy_words(const char *line, char **words, char *text)
{
	for (size_t count = 0;; count++) {
		while (isspace((unsigned char)*line))
			line++;
		if (!*line)
			return count ? NULL : "it is empty";
		if (is_shell_operator(*line))
			return "pipes, lists and redirections need a shell: write sh -c '...'";
		line = copy_word(line, text);
		if (!line)
			return "a quote is not closed";
		words[count] = text;
		text += strlen(text) + 1;
	}
}

char **split_words(const char *line, const char **problem)
{
	size_t length = strlen(line), slots = length / 2 + 2;
	char **words = new_array(1, slots * sizeof(*words) + length + 1);

	*problem = copy_words(line, words, (char *)(words + slots));
	if (!*problem)
		return words;
	free(words);
	return NULL;
}

static void print_word(FILE *stream, const char *word)
{
	bool plain = *word && !strpbrk(word, " \t\n\v\f\r\"'\\$`|&;<>()*?[]{}#~!");

	if (plain) {
		fputs(word, stream);
		return;
	}
	fputc('\'', stream);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", stream);
		fputc(*word, stream);
	}
	fputc('\'', stream);
}

char *join_words(char *const *words)
{
	size_t size;
	char *line;
	FILE *stream = allocated(open_memstream(&line, &size));

	for (size_t i = 0; words[i]; i++) {
		if (i)
			fputc(' ', stream);
		print_word(stream, words[i]);
	}
	fclose(stream);
	return allocated(line);
}

char *grouped_number(long double value, int decimals)
{
	char *plain = format("%.*Lf", decimals, value);
	char *grouped = new_array(2, strlen(plain)), *to = grouped;
	size_t point = strcspn(plain, ".");

	for (size_t i = 0; plain[i]; i++) {
		if (i && i < point && (point - i) % 3 == 0 && isdigit((unsigned char)plain[i - 1]))
			*to++ = ',';
		*to++ = plain[i];
	}
	free(plain);
	return grouped;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
