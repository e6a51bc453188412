// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "profile/stacks.h"
#include "util/text.h"

#define CHAIN_CACHE_SIZE	(1 << 18)

static struct frame *enter(struct frame *parent, const struct place *place)
{
	static struct hash frames;
	struct frame *frame = hash_obtain(&frames, KEY(parent, place->label), sizeof(*frame));

	if (!frame->parent) {
		frame->label = place->label;
		frame->kind = place->kind;
		frame->parent = parent;
		*APPEND(parent->children, parent->nr_children) = frame;
	}
	return frame;
}

/* A return address lies after its call, perhaps in the next function. */
static uint64_t call_address(const struct pmc_record_sample *sample, size_t index)
{
	uint64_t caller = sample->callers[index];
	uint64_t callee = index ? sample->callers[index - 1] : sample->head.site;

	/* The first user address under the kernel was interrupted, and follows no call. */
	return is_kernel_address(callee) && !is_kernel_address(caller) ? caller : caller - 1;
}

static struct frame *enter_code(struct frame *parent, struct moment moment, uint64_t address,
				enum grouping by)
{
	bool as_functions = by == BY_THREAD || by == BY_SITE;
	const struct place *place = code_place(moment, address, as_functions ? BY_FUNCTION : by);

	return by == BY_OBJECT && place->label == parent->label ? parent : enter(parent, place);
}

/* Most call chains repeat. A cache by their hash saves resolving each address again. */
static struct frame *enter_callers(struct frame *frame, struct moment moment,
				   const struct pmc_record_sample *sample, enum grouping by)
{
	static struct {
		struct key digest;
		struct frame *frame;
	} cache[CHAIN_CACHE_SIZE], *slot;
	struct key digest = fingerprint(address_space_key(moment), (uintptr_t)frame);
	size_t depth = sample_depth(sample);

	for (size_t i = 0; i < depth; i++)
		digest = fingerprint(digest, call_address(sample, i));
	slot = &cache[digest.major % CHAIN_CACHE_SIZE];
	if (!slot->frame || memcmp(&slot->digest, &digest, sizeof(digest))) {
		while (depth--)
			frame = enter_code(frame, moment, call_address(sample, depth), by);
		slot->digest = digest;
		slot->frame = frame;
	}
	return slot->frame;
}

void stacks_add(struct frame *root, const struct pmc_record_sample *sample, enum grouping by)
{
	struct moment moment = moment_of(&sample->head);
	struct frame *frame = enter(root, thread_place(sample, by == BY_THREAD));

	frame = enter_callers(frame, moment, sample, by);
	frame = enter_code(frame, moment, sample->head.site, by);
	if (by == BY_SITE && sample->bytecode)
		frame = enter(frame, site_place(moment, sample->bytecode, true));
	frame->periods += sample->periods;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp((*(struct frame *const *)a)->label, (*(struct frame *const *)b)->label);
}

void stacks_finish(struct frame *root)
{
	if (root->nr_children)
		qsort(root->children, root->nr_children, sizeof(*root->children), compare_labels);
	root->total = root->periods;
	for (size_t i = 0; i < root->nr_children; i++) {
		stacks_finish(root->children[i]);
		root->total += root->children[i]->total;
	}
}

/* The format has no escapes, so a name's own semicolons become colons. */
static void print_stack(FILE *file, const struct frame *frame)
{
	if (frame->parent->parent) {
		print_stack(file, frame->parent);
		putc_unlocked(';', file);
	}
	for (const char *next = printable(frame->label); *next; next++)
		putc_unlocked(*next == ';' ? ':' : *next, file);
}

void print_folded(FILE *file, const struct frame *root)
{
	if (root->periods) {
		print_stack(file, root);
		fprintf(file, " %" PRIu64 "\n", root->periods);
	}
	for (size_t i = 0; i < root->nr_children; i++)
		print_folded(file, root->children[i]);
}

/*
 * The flame graph is plain SVG with no script, so it is safe to pass on and to embed. These sizes
 * are in pixels.
 */
#define WIDTH		1200
#define MARGIN		10
#define HEADING		40
#define ROW		18
#define FONT_SIZE	12
#define GLYPH_WIDTH	7.3	/* the width of a monospaced character of that size */
#define INDENT		3
#define MIN_WIDTH	0.2

struct canvas {
	FILE *file;
	uint64_t total;
	int bottom;
};

static double width_of(const struct canvas *canvas, uint64_t periods)
{
	return canvas->total ? (WIDTH - 2.0 * MARGIN) * periods / canvas->total : 0;
}

static bool visible(const struct canvas *canvas, const struct frame *frame)
{
	return width_of(canvas, frame->total) >= MIN_WIDTH;
}

static int count_rows(const struct canvas *canvas, const struct frame *frame)
{
	int most = 0;

	if (!visible(canvas, frame))
		return 0;
	for (size_t i = 0; i < frame->nr_children; i++) {
		int rows = count_rows(canvas, frame->children[i]);

		if (rows > most)
			most = rows;
	}
	return most + 1;
}

/* The bytes of UTF-8 text that fit in so many columns; a character of 3 or 4 bytes takes two. */
static size_t fitting(const char *text, int columns)
{
	size_t length;

	for (length = 0; text[length]; length++) {
		unsigned char byte = text[length];

		if ((byte & 0xc0) != 0x80)
			columns -= byte >= 0xe0 ? 2 : 1;
		if (columns < 0)
			break;
	}
	return length;
}

static void print_escaped(FILE *file, const char *text, size_t length)
{
	for (size_t i = 0; i < length && text[i]; i++) {
		if (strchr("<>&\"'", text[i]))
			fprintf(file, "&#%d;", text[i]);
		else
			fputc(text[i], file);
	}
}

static void print_caption(FILE *file, const char *text, double x, int y, double width)
{
	int columns = (width - 2 * INDENT) / GLYPH_WIDTH;
	bool whole = !text[fitting(text, columns)];

	if (columns < (whole ? 1 : 3))
		return;
	fprintf(file, "<text x=\"%.1f\" y=\"%d\">", x + INDENT, y + FONT_SIZE + 1);
	print_escaped(file, text, fitting(text, columns - !whole));
	fputs(whole ? "</text>" : "&#8230;</text>", file);
}

/* The hue shows the kind. The shade is a hash of the name, so it is the same in every graph. */
static void print_colour(FILE *file, const struct frame *frame)
{
	static const unsigned char darkest[][3] = {
		[PLACE_USER] = { 240, 140, 70 },
		[PLACE_KERNEL] = { 110, 160, 235 },
		[PLACE_RUNTIME] = { 100, 190, 110 },
		[PLACE_THREAD] = { 185, 185, 185 },
	};
	unsigned int lightness = 0;

	for (const char *next = frame->label; *next; next++)
		lightness = (lightness * 31 + (unsigned char)*next) % 53;
	fputc('#', file);
	for (int i = 0; i < 3; i++) {
		unsigned int level = darkest[frame->kind][i];

		fprintf(file, "%02x", level + (255 - level) * lightness / 100);
	}
}

static void print_frame(const struct canvas *canvas, const struct frame *frame, uint64_t before,
			int row)
{
	double x = MARGIN + width_of(canvas, before), width = width_of(canvas, frame->total);
	int y = canvas->bottom - (row + 1) * ROW;
	FILE *file = canvas->file;
	const char *label;

	if (!visible(canvas, frame))
		return;
	label = printable(frame->label);
	fputs("<g><title>", file);
	print_escaped(file, label, SIZE_MAX);
	fprintf(file, " (%" PRIu64 ", %.2f%%)</title>", frame->total,
		100.0 * frame->total / canvas->total);
	fprintf(file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"",
		x, y, width > 2 ? width - 0.5 : width, ROW - 1);
	print_colour(file, frame);
	fputs("\"/>", file);
	print_caption(file, label, x, y, width);
	fputs("</g>\n", file);
	for (size_t i = 0; i < frame->nr_children; i++) {
		print_frame(canvas, frame->children[i], before, row + 1);
		before += frame->children[i]->total;
	}
}

void print_flame_graph(FILE *file, const struct frame *root, const char *title)
{
	struct canvas canvas = { .file = file, .total = root->total };

	canvas.bottom = HEADING + count_rows(&canvas, root) * ROW;
	fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\"\n"
		" preserveAspectRatio=\"xMidYMin\" font-family=\"monospace\" font-size=\"%d\">\n"
		"<style>g:hover rect { stroke: #000 }</style>\n"
		"<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"%d\" font-weight=\"bold\">",
		WIDTH, canvas.bottom + MARGIN, FONT_SIZE, WIDTH, canvas.bottom + MARGIN,
		MARGIN, (HEADING + FONT_SIZE) / 2);
	print_escaped(file, printable(title), SIZE_MAX);
	fputs("</text>\n", file);
	print_frame(&canvas, root, 0, 0);
	fputs("</svg>\n", file);
}
