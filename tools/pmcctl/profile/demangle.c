// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* Or libiberty would declare it again, differently. */
#define HAVE_DECL_BASENAME 1
#if __has_include("libiberty/demangle.h")
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#undef ARRAY_SIZE

#include "profile/demangle.h"
#include "util/lookup.h"

#define ANONYMOUS	"(anonymous namespace)"

struct demangled {
	char text[MAX_DEMANGLED_LENGTH + 1];
	size_t length;
	jmp_buf too_long;
};

/* A symbol can refer back to its own parts, so its name can be exponentially longer. */
static void append(const char *text, size_t length, void *argument)
{
	struct demangled *name = argument;

	if (length > MAX_DEMANGLED_LENGTH - name->length)
		longjmp(name->too_long, 1);
	/* An empty identifier comes as NULL. */
	memcpy(name->text + name->length, text ?: "", length);
	name->length += length;
	name->text[name->length] = '\0';
}

/* Returns NULL if @symbol is not mangled. The next call overwrites the result. */
static const char *demangle(const char *symbol, int options)
{
	static struct demangled name;

	if (*symbol != '_' || strlen(symbol) > MAX_MANGLED_LENGTH)
		return NULL;
	if (setjmp(name.too_long))
		return NULL;
	/* Rust's older symbols are valid in C++ too, so Rust goes first. */
	name.length = 0;
	if (rust_demangle_callback(symbol, 0, append, &name) && name.length)
		return name.text;
	/* libiberty's own limit would refuse any symbol of more than 1,024 bytes. */
	name.length = 0;
	if (symbol[1] == 'Z' &&
	    cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, append, &name))
		return name.text;
	return NULL;
}

static size_t prefix_length(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

/* The length of what starts at @text and has brackets that open or close nothing, or 0. */
static size_t literal_length(const char *text)
{
	static const char *const operators[] = {
		"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">",
	};
	size_t keyword = prefix_length(text, "operator");

	for (size_t i = 0; keyword && i < ARRAY_SIZE(operators); i++)
		if (prefix_length(text + keyword, operators[i]))
			return keyword + strlen(operators[i]);
	return prefix_length(text, "->") ?: prefix_length(text, ANONYMOUS);
}

static bool is_word(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* @text is at '<' or '('. Returns what follows its partner, or NULL if it has none. */
static const char *skip_brackets(const char *text)
{
	size_t angles = 0, parentheses = 0;

	for (; *text; text++) {
		size_t literal = is_word(text[-1]) ? 0 : literal_length(text);

		if (literal)
			text += literal - 1;
		else if (*text == '(')
			parentheses++;
		else if (*text == ')')
			parentheses -= !!parentheses;
		else if (!parentheses)
			angles += (*text == '<') - (*text == '>');
		if (!angles && !parentheses)
			return text + 1;
	}
	return NULL;
}

/* Returns what follows the part at @text that a short name leaves out; @text if there is none. */
static const char *skip_detail(const char *text, bool parameters)
{
	const char *end;

	if (prefix_length(text, "[abi:"))
		return strchr(text, ']') ? strchr(text, ']') + 1 : NULL;
	if (prefix_length(text, "::<") && !prefix_length(text, "::<impl "))
		return skip_brackets(text + 2);
	/* A space parts "operator<" from its template arguments. */
	if (text[-1] == '<' && prefix_length(text, " <"))
		return skip_brackets(text + 1);
	/* After these, a bracket is Rust's, as in "<(A, B) as Trait>::method". */
	if (strchr(" :<&([", text[-1]) && *text && !prefix_length(text - 1, "&<"))
		return text;
	if (*text == '<')
		return skip_brackets(text);
	if (*text != '(' || !parameters)
		return text;
	end = skip_brackets(text);
	return end ? end + prefix_length(end, " const") : NULL;
}

/* A name whose brackets do not pair up stays whole. */
static const char *shorten(const char *name, bool parameters)
{
	char *copy = new_array(strlen(name) + 1, 1), *end = copy;
	const char *next = name;

	while (next && *next) {
		const char *after = next == name ? next : skip_detail(next, parameters);
		size_t length;

		if (after != next) {
			next = after;
			continue;
		}
		length = next > name && is_word(next[-1]) ? 1 : literal_length(next) ?: 1;
		end = mempcpy(end, next, length);
		next += length;
	}
	name = intern(next ? copy : name);
	free(copy);
	return name;
}

static const char *readable(const char *symbol, bool whole)
{
	/* A version follows the '@'. */
	const char *suffix = *symbol ? strchrnul(symbol + 1, '@') : symbol;
	char *bare = allocated(strndup(symbol, suffix - symbol));
	const char *demangled = demangle(bare, whole ? DMGL_PARAMS : 0);
	const char *name = whole ? demangled ?: bare : shorten(demangled ?: bare, demangled);

	name = strcmp(suffix, PLT_SUFFIX) ? intern(name) : intern_format("%s" PLT_SUFFIX, name);
	free(bare);
	return name;
}

const char *whole_name(const char *symbol)
{
	static struct hash names;

	return hash_get(&names, KEY(symbol, 0)) ?:
	       hash_put(&names, KEY(symbol, 0), (void *)readable(symbol, true));
}

const char *short_name(const char *symbol)
{
	static struct hash names;

	return hash_get(&names, KEY(symbol, 0)) ?:
	       hash_put(&names, KEY(symbol, 0), (void *)readable(symbol, false));
}
