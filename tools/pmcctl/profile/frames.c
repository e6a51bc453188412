// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/demangle.h"
#include "profile/frames.h"
#include "profile/profile.h"
#include "profile/target.h"
#include "util/text.h"

/* A cause gets a warning if it leaves this many samples in a hundred unnamed. */
#define LARGE_SHARE	5

/* The text completes "12% of the samples ". */
struct cause {
	const char *text;
	uint64_t periods;
};

enum { NO_MAPPING, IN_DOUBT, OUTSIDE, NO_KERNEL_SYMBOL, REPLACED };

static const char *const cause_texts[] = {
	[NO_MAPPING] =
		"are in generated code or in no known file; have the runtime write a perf map or a jitdump file",
	[IN_DOUBT] = "are unnamed because their process may have replaced a mapping just then",
	[OUTSIDE] = "are unnamed because their processes are outside the pid namespace of record",
	[NO_KERNEL_SYMBOL] =
		"are in kernel code that /proc/kallsyms did not name for record; see kernel.kptr_restrict",
	[REPLACED] =
		"are unnamed because their generated code was replaced about then; a perf map has no times, but a jitdump file has",
};

static struct hash causes;
static uint64_t all_periods;

static struct cause *cause_of(const char *text)
{
	struct cause *cause = hash_obtain(&causes, KEY(text, 0), sizeof(*cause));

	cause->text = text;
	return cause;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (!strncmp(text, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

static bool is_own(const struct code_frame *frame)
{
	static const char *const objects[] = {
		"[", "/bin/", "/lib/", "/lib32/", "/lib64/", "/sbin/", "/usr/bin/", "/usr/lib",
		"/usr/sbin/", NULL
	};
	static const char *const files[] = {
		"/usr/include/", "/usr/lib", "/usr/local/include/", "/rustc/", "/rust/deps/", NULL
	};
	static const char *const names[] = {
		"std::", "__gnu_cxx::", "core::", "alloc::", "<std::", "<core::", "<alloc::",
		"__libc_", NULL
	};

	if (starts_with_any(frame->object, objects) || strstr(frame->name, PLT_SUFFIX) ||
	    starts_with_any(frame->short_name, names) || !strcmp(frame->name, "_start"))
		return false;
	return !frame->file ||
	       !(starts_with_any(frame->file, files) || strstr(frame->file, "/include/c++/") ||
		 strstr(frame->file, "/.cargo/registry/"));
}

static struct code_frame *new_frame(enum place_kind kind, const char *object, const char *name)
{
	struct code_frame *frame = new_array(1, sizeof(*frame));

	frame->kind = kind;
	frame->object = intern(object);
	frame->name = name;
	frame->short_name = name;
	return frame;
}

/* As in "gzip+0x4310". */
static const char *name_by_address(const char *path, uint64_t start)
{
	const char *name = base_name(path);

	return intern_format("%.*s+%#" PRIx64, (int)undeleted_length(name), name, start);
}

static struct cause *no_symbol_in(const char *path)
{
	if (*path == '[')
		return cause_of("are in functions of the vDSO that have no symbol");
	return cause_of(intern_format("are in functions of %s that have no symbol; %s",
				      printable(path),
				      "install its debug file, or do not strip it"));
}

static struct code_frame *source_frame(const char *path, const struct code *code,
				       const struct source *source, const struct code_frame *outer)
{
	struct code_frame *frame = new_frame(PLACE_USER, path, NULL);

	frame->file = source->file;
	frame->line = source->line;
	frame->inlined = outer;
	frame->outer = outer;
	frame->address = code->address;
	frame->start = code->start;
	if (source->symbol) {
		frame->name = whole_name(source->symbol);
		frame->short_name = short_name(source->symbol);
	} else {
		frame->name = code->start ? name_by_address(path, code->start) : NULL;
		frame->short_name = frame->name;
		frame->cause = no_symbol_in(path);
	}
	frame->own = frame->name && is_own(frame);
	return frame;
}

/* Returns NULL if the file cannot be read, or has no code at @offset. */
static const struct code_frame *read_frames(struct binary *binary, uint64_t offset,
					    enum detail detail)
{
	const struct code_frame *frame = NULL;
	struct code code;

	if (!binary_describe(binary, offset, detail >= DETAIL_LINE, &code))
		return NULL;
	if (detail < DETAIL_INLINES) {
		code.sources[0].symbol = code.sources[code.depth - 1].symbol;
		code.depth = 1;
	}
	if (detail < DETAIL_LINE)
		code.sources[0] = (struct source){ .symbol = code.sources[0].symbol };
	for (size_t i = code.depth; i--;)
		frame = source_frame(binary_path(binary), &code, &code.sources[i], frame);
	return frame;
}

static const struct code_frame *file_frames(const struct mapping *mapping, uint64_t address,
					    enum detail detail)
{
	static struct hash known[DETAIL_INLINES + 1];
	static const struct code_frame none;
	struct key key = KEY(mapping->binary, address - mapping->start + mapping->offset);
	const struct code_frame *frame = hash_get(&known[detail], key);

	if (!frame)
		frame = hash_put(&known[detail], key,
				 (void *)(read_frames(mapping->binary, key.minor, detail) ?:
					  &none));
	return frame == &none ? NULL : frame;
}

static const struct code_frame *object_frame(struct binary *binary)
{
	static struct hash known;
	struct code_frame *frame = hash_get(&known, KEY(binary, 0));
	const char *path = binary_path(binary);

	if (frame)
		return frame;
	frame = new_frame(PLACE_USER, path, NULL);
	if (is_anonymous(path))
		frame->cause = cause_of(cause_texts[NO_MAPPING]);
	else if (*path == '[')
		frame->cause = cause_of("are in a vDSO whose names the profile does not carry");
	return hash_put(&known, KEY(binary, 0), frame);
}

static const struct code_frame *unknown_frame(int why)
{
	static struct code_frame *frames[ARRAY_SIZE(cause_texts)];

	if (!frames[why]) {
		frames[why] = why == NO_KERNEL_SYMBOL ? new_frame(PLACE_KERNEL, "[kernel]", NULL) :
							new_frame(PLACE_USER, UNKNOWN, NULL);
		frames[why]->cause = cause_of(cause_texts[why]);
	}
	return frames[why];
}

static struct code_frame *kernel_frame(const char *name)
{
	const char *module = strchr(name, '\t');

	if (!module)
		return new_frame(PLACE_KERNEL, "[kernel]", name);
	return new_frame(PLACE_KERNEL, module + 1,
			 intern_format("%.*s", (int)(module - name), name));
}

static const struct code_frame *symbol_frame(const struct symbol *symbol, bool in_kernel)
{
	static struct hash known;
	struct code_frame *frame = hash_get(&known, KEY(symbol, 0));

	if (frame)
		return frame;
	frame = in_kernel ? kernel_frame(symbol->name) :
			    new_frame(PLACE_RUNTIME, "[jit]", symbol->name);
	frame->start = symbol->start;
	frame->own = !in_kernel;
	return hash_put(&known, KEY(symbol, 0), frame);
}

/* Returns NULL if no runtime has named the address. */
static const struct code_frame *generated_frame(struct moment moment, uint64_t address)
{
	struct generated code = generated_at(moment, address);

	if (code.rival)
		return unknown_frame(REPLACED);
	return code.symbol ? symbol_frame(code.symbol, false) : NULL;
}

/* A file's own code comes first: a runtime's symbol may span more than it has generated. */
static const struct code_frame *mapped_frames(struct moment moment, uint64_t address,
					      const struct mapping *mapping, enum detail detail)
{
	const struct code_frame *frame;

	if (detail == DETAIL_OBJECT && !generated_frame(moment, address))
		return object_frame(mapping->binary);
	frame = file_frames(mapping, address, detail) ?: generated_frame(moment, address);
	if (frame)
		return frame;
	if (!is_anonymous(binary_path(mapping->binary)))
		binary_warn(mapping->binary);
	return object_frame(mapping->binary);
}

const struct code_frame *code_frames(struct moment moment, uint64_t address, enum detail detail)
{
	const struct code_frame *frame;
	const struct mapping *mapping;
	const struct symbol *symbol;

	if (is_kernel_address(address)) {
		symbol = kernel_symbol(address);
		return symbol ? symbol_frame(symbol, true) : unknown_frame(NO_KERNEL_SYMBOL);
	}
	if (is_unidentified(moment))
		return unknown_frame(OUTSIDE);
	if (mapping_in_doubt(moment, address))
		return generated_frame(moment, address) ?: unknown_frame(IN_DOUBT);
	mapping = mapping_at(moment, address);
	frame = mapping ? NULL : generated_frame(moment, address);
	if (frame)
		return frame;
	mapping = mapping ?: mapping_near(moment, address);
	return mapping ? mapped_frames(moment, address, mapping, detail) :
	       unknown_frame(NO_MAPPING);
}

void note_unnamed(struct cause *cause, uint64_t periods)
{
	all_periods += periods;
	if (cause)
		cause->periods += periods;
}

static int compare_causes(const void *first, const void *second)
{
	const struct cause *a = *(struct cause *const *)first, *b = *(struct cause *const *)second;

	return COMPARE(b->periods, a->periods) ?: strcmp(a->text, b->text);
}

void warn_of_unnamed(void)
{
	struct cause **all = hash_values(&causes);

	qsort(all, causes.count, sizeof(*all), compare_causes);
	for (size_t i = 0; i < causes.count; i++) {
		double share = all_periods ? 100.0 * all[i]->periods / all_periods : 0;

		if (share >= LARGE_SHARE)
			warnx("%.0f%% of the samples %s", share, all[i]->text);
		all[i]->periods = 0;
	}
	all_periods = 0;
	free(all);
}
