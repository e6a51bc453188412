/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ran at an address of a process at some time: a function, and those inlined into it. */
#ifndef PMCCTL_FRAMES_H
#define PMCCTL_FRAMES_H

#include "profile/history.h"
#include "profile/profile.h"

#define UNKNOWN		"[unknown]"

enum place_kind { PLACE_USER, PLACE_KERNEL, PLACE_RUNTIME, PLACE_THREAD };

/* How much to find out. Each costs more than the one before it. */
enum detail {
	DETAIL_OBJECT,		/* one frame, which need not have a name */
	DETAIL_FUNCTION,	/* one frame, which need not have a line */
	DETAIL_LINE,		/* one frame, with the line of the instruction itself */
	DETAIL_INLINES,		/* a frame for each function, with the line in that function */
};

/* Frames last as long as pmcctl. Texts are interned. */
struct code_frame {
	const char *name;	/* whole; NULL if it is not known */
	const char *short_name;
	const char *object;	/* a path, or "[kernel]", "[jit]" and so on */
	const char *file;	/* NULL if it is not known */
	unsigned int line;
	enum place_kind kind;
	bool inlined;
	bool own;		/* the user's code, and not a system library's or header's */
	const struct code_frame *outer;	/* the function that it was inlined into, or NULL */

	uint64_t address;	/* as its file numbers it; 0 if it is in no file */
	uint64_t start;		/* of the outermost function, likewise or in memory; or 0 */
	struct cause *cause;	/* why no symbol names it, or NULL */
};

/* The innermost frame; never NULL. For a caller, give an address within the call. */
const struct code_frame *code_frames(struct moment moment, uint64_t address, enum detail detail);

/* That address for one of a sample's callers. A return address may lie in the next function. */
static inline uint64_t caller_address(const struct pmc_record_sample *sample, size_t index)
{
	uint64_t caller = sample->callers[index];
	uint64_t callee = index ? sample->callers[index - 1] : sample->head.site;

	/* The first user address under the kernel was interrupted, and follows no call. */
	return is_kernel_address(callee) && !is_kernel_address(caller) ? caller : caller - 1;
}

/* Call the first with the cause of each sample's own frame, even if NULL. The second sums up. */
void note_unnamed(struct cause *cause, uint64_t periods);
void warn_of_unnamed(void);

#endif
