// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stacks.h"
#include "util/text.h"

/* The blank before a number that ends @name, or NULL. */
static const char *blank_before_number(const char *name)
{
	const char *end = name + strlen(name), *start;

	while (end > name && end[-1] == ' ')
		end--;
	for (start = end; start > name && strchr("0123456789.", start[-1]);)
		start--;
	return start > name && start < end && start[-1] == ' ' ? start - 1 : NULL;
}

/*
 * The format has no escapes, so a name's own semicolons become colons. A number at its end is
 * joined to it, since flame-graph tools take a line that ends in two numbers for a difference.
 */
static void print_stack(FILE *file, const struct frame *frame)
{
	const char *name = printable(frame->place->label), *blank = blank_before_number(name);

	if (frame->parent->parent) {
		print_stack(file, frame->parent);
		putc_unlocked(';', file);
	}
	for (const char *next = name; *next; next++)
		putc_unlocked(*next == ';' ? ':' : next == blank ? '_' : *next, file);
}

static void fold(FILE *file, const struct calltree *tree, const struct frame *frame)
{
	if (frame->self[NEW].periods || frame->self[OLD].periods) {
		print_stack(file, frame);
		if (is_merger(tree)) {
			struct sampled_change change = calltree_change(tree, frame->self);

			fprintf(file, " %.0Lf %.0Lf\n", change.before, change.after);
		} else {
			fprintf(file, " %" PRIu64 "\n", frame->self[NEW].periods);
		}
	}
	for (size_t i = 0; i < frame->nr_children; i++)
		fold(file, tree, frame->children[i]);
}

void print_folded(FILE *file, const struct calltree *tree)
{
	fold(file, tree, &tree->root);
}

/*
 * Unless it is interactive, the flame graph is plain SVG with no script, so it is safe to pass on
 * and to embed. These sizes are in pixels.
 */
#define WIDTH		1200
#define MARGIN		10
#define HEADING		40
#define ROW		18
#define FONT_SIZE	12
#define GLYPH_WIDTH	7.3	/* the width of a monospaced character of that size */
#define INDENT		3
#define MIN_WIDTH	0.2
#define ZOOM		20	/* an interactive graph has frames this many times narrower */
#define SEARCH_WIDTH	240

struct canvas {
	FILE *file;
	const struct calltree *tree;
	unsigned int flags;
	uint64_t total;
	int bottom;
};

static double width_of(const struct canvas *canvas, uint64_t periods)
{
	return canvas->total ? (WIDTH - 2.0 * MARGIN) * periods / canvas->total : 0;
}

static bool visible(const struct canvas *canvas, const struct frame *frame)
{
	return width_of(canvas, frame->total[NEW].periods) >=
	       MIN_WIDTH / (canvas->flags & FLAME_INTERACTIVE ? ZOOM : 1);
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

static void print_tint(FILE *file, const unsigned char darkest[3], unsigned int lightness)
{
	fputc('#', file);
	for (int i = 0; i < 3; i++)
		fprintf(file, "%02x", darkest[i] + (255 - darkest[i]) * lightness / 100);
}

/* The hue shows the kind. The shade is a hash of the name, so it is the same in every graph. */
static void print_kind_colour(FILE *file, const struct place *place)
{
	static const unsigned char darkest[][3] = {
		[PLACE_USER] = { 240, 140, 70 },
		[PLACE_KERNEL] = { 110, 160, 235 },
		[PLACE_RUNTIME] = { 100, 190, 110 },
		[PLACE_THREAD] = { 185, 185, 185 },
	};
	unsigned int lightness = 0;

	for (const char *next = place->label; *next; next++)
		lightness = (lightness * 31 + (unsigned char)*next) % 53;
	print_tint(file, darkest[place->kind], lightness);
}

/* Red has grown and blue has shrunk, and the darkest has appeared or gone. Grey is in doubt. */
static void print_change_colour(FILE *file, const struct sampled_change *change)
{
	static const unsigned char red[] = { 240, 80, 70 }, blue[] = { 80, 140, 245 };

	if (is_significant(change))
		print_tint(file, change->change > 0 ? red : blue,
			   75 * fminl(change->before, change->after) /
				fmaxl(change->before, change->after));
	else
		fputs("#ddd", file);
}

static void print_tooltip(const struct canvas *canvas, const struct frame *frame,
			  const struct sampled_change *change)
{
	uint64_t periods = frame->total[NEW].periods;
	FILE *file = canvas->file;

	fputs("<title>", file);
	print_escaped(file, printable(frame->place->label), SIZE_MAX);
	if (is_merger(canvas->tree))
		fprintf(file, " (%s to %s events, %s +- %s)", rounded_events(change->before, false),
			rounded_events(change->after, false), rounded_events(change->change, true),
			rounded_events(change->error, false));
	else
		fprintf(file, " (%" PRIu64 ", %.2f%%)", periods, 100.0 * periods / canvas->total);
	fputs("</title>", file);
}

static const char *caption_of(const struct canvas *canvas, const struct place *place)
{
	return printable(canvas->flags & FLAME_WHOLE_NAMES ? place->label : place->short_label);
}

/* The script lays a frame out again from these attributes. */
static void open_frame(const struct canvas *canvas, const struct frame *frame, uint64_t before,
		       int row)
{
	FILE *file = canvas->file;

	if (!(canvas->flags & FLAME_INTERACTIVE)) {
		fputs("<g>", file);
		return;
	}
	fprintf(file, "<g data-span=\"%d %" PRIu64 " %" PRIu64 "\" data-caption=\"", row, before,
		frame->total[NEW].periods);
	print_escaped(file, caption_of(canvas, frame->place), SIZE_MAX);
	fputs("\">", file);
}

static void print_frame(const struct canvas *canvas, const struct frame *frame, uint64_t before,
			int row)
{
	double width = width_of(canvas, frame->total[NEW].periods);
	double x = MARGIN + width_of(canvas, before);
	int y = canvas->bottom - (row + 1) * ROW;
	FILE *file = canvas->file;
	struct sampled_change change;

	if (!visible(canvas, frame))
		return;
	change = calltree_change(canvas->tree, frame->total);
	open_frame(canvas, frame, before, row);
	print_tooltip(canvas, frame, &change);
	fprintf(file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"",
		x, y, width > 2 ? width - 0.5 : width, ROW - 1);
	if (is_merger(canvas->tree))
		print_change_colour(file, &change);
	else
		print_kind_colour(file, frame->place);
	fputs("\"/>", file);
	print_caption(file, caption_of(canvas, frame->place), x, y, width);
	fputs("</g>\n", file);
	for (size_t i = 0; i < frame->nr_children; i++) {
		print_frame(canvas, frame->children[i], before, row + 1);
		before += frame->children[i]->total[NEW].periods;
	}
}

/*
 * The same text in every graph: names reach it only as attributes and text nodes, and leave it only
 * through textContent. Frames are in preorder, so a match is counted unless it is within the last.
 */
static const char script[] =
	"const svg = document.documentElement, box = document.getElementById('search');\n"
	"const frames = [...document.querySelectorAll('g')].map(g => {\n"
	" const [row, start, size] = g.dataset.span.split(' ').map(Number);\n"
	" const [title, rect, text] = g.children, tip = title.textContent;\n"
	" const name = tip.slice(0, tip.lastIndexOf(' (')).toLowerCase();\n"
	" const frame = { g, rect, text, name, row, start, end: start + size };\n"
	" g.onclick = () => zoom(frame);\n"
	" return frame;\n"
	"});\n"
	"function caption(frame, x, width) {\n"
	" const columns = Math.floor((width - 2 * INDENT) / GLYPH_WIDTH);\n"
	" let text = '', used = 0, fits = 0;\n"
	" for (const character of frame.g.dataset.caption) {\n"
	"  used += character.codePointAt(0) < 0x800 ? 1 : 2;\n"
	"  if (used > columns) {\n"
	"   text = columns < 3 ? '' : text.slice(0, fits) + '\\u2026';\n"
	"   break;\n"
	"  }\n"
	"  text += character;\n"
	"  if (used < columns) fits = text.length;\n"
	" }\n"
	" if (!frame.text)\n"
	"  frame.text = frame.g.appendChild(document.createElementNS(svg.namespaceURI, 'text'));\n"
	" frame.text.setAttribute('x', x + INDENT);\n"
	" frame.text.setAttribute('y', frame.rect.y.baseVal.value + BASELINE);\n"
	" frame.text.textContent = text;\n"
	"}\n"
	"function zoom(to) {\n"
	" const scale = (WIDTH - 2 * MARGIN) / (to.end - to.start);\n"
	" for (const frame of frames) {\n"
	"  const start = Math.max(frame.start, to.start), end = Math.min(frame.end, to.end);\n"
	"  const x = MARGIN + (start - to.start) * scale, width = (end - start) * scale;\n"
	"  frame.g.classList.toggle('hidden', width <= 0);\n"
	"  frame.g.classList.toggle('outer', frame.row < to.row);\n"
	"  if (width <= 0) continue;\n"
	"  frame.rect.setAttribute('x', x);\n"
	"  frame.rect.setAttribute('width', width > 2 ? width - 0.5 : width);\n"
	"  caption(frame, x, width);\n"
	" }\n"
	"}\n"
	"function search() {\n"
	" const text = box.value.trim().toLowerCase();\n"
	" let sum = 0, reached = 0;\n"
	" for (const frame of frames) {\n"
	"  const found = text != '' && frame.row > 0 && frame.name.includes(text);\n"
	"  frame.g.classList.toggle('found', found);\n"
	"  if (!found || frame.start < reached) continue;\n"
	"  sum += frame.end - frame.start;\n"
	"  reached = frame.end;\n"
	" }\n"
	" document.getElementById('matched').textContent =\n"
	"  text && (sum ? (100 * sum / frames[0].end).toFixed(2) + '% match' : 'no match');\n"
	"}\n"
	"box.oninput = search;\n"
	"window.onkeydown = event => {\n"
	" if (event.key == 'Escape') {\n"
	"  box.value = '';\n"
	"  search();\n"
	"  frames.slice(0, 1).forEach(zoom);\n"
	" } else if (event.key == '/' && event.target != box) {\n"
	"  event.preventDefault();\n"
	"  box.focus();\n"
	" }\n"
	"};\n";

static void print_controls(FILE *file)
{
	int left = WIDTH - MARGIN - SEARCH_WIDTH;

	fprintf(file, "<style>g { cursor: pointer } .hidden { display: none }\n"
		".outer { opacity: 0.5 } .found rect { fill: #e070e0 }</style>\n"
		"<text id=\"matched\" x=\"%d\" y=\"%d\" text-anchor=\"end\"/>\n"
		"<foreignObject x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">\n"
		"<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\"\n"
		" placeholder=\"/ searches, Esc resets\"\n"
		" style=\"width: 100%%; box-sizing: border-box; font: inherit\"/></foreignObject>\n",
		left - MARGIN, (HEADING + FONT_SIZE) / 2, left, MARGIN + 2, SEARCH_WIDTH,
		HEADING - MARGIN - 2);
	fprintf(file, "<script><![CDATA[\n"
		"const WIDTH = %d, MARGIN = %d, INDENT = %d, BASELINE = %d, GLYPH_WIDTH = %g;\n"
		"%s]]></script>\n", WIDTH, MARGIN, INDENT, FONT_SIZE + 1, GLYPH_WIDTH, script);
}

static void print_title(FILE *file, const struct calltree *tree)
{
	const struct profile_summary *summary = &tree->summary[NEW];
	char *title;

	if (is_merger(tree))
		title = format("%s: %s; red has grown, blue has shrunk", summary->event,
			       change_text(tree, tree->root.total));
	else
		title = summary_text(summary);
	fprintf(file, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", MARGIN,
		(HEADING + FONT_SIZE) / 2);
	print_escaped(file, printable(title), SIZE_MAX);
	fputs("</text>\n", file);
	free(title);
}

void print_flame_graph(FILE *file, const struct calltree *tree, unsigned int flags)
{
	struct canvas canvas = { .file = file, .tree = tree, .flags = flags,
				 .total = tree->root.total[NEW].periods };

	canvas.bottom = HEADING + count_rows(&canvas, &tree->root) * ROW;
	fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\"\n"
		" preserveAspectRatio=\"xMidYMin\" font-family=\"monospace\" font-size=\"%d\">\n"
		"<style>g:hover rect { stroke: #000 }</style>\n"
		"<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
		WIDTH, canvas.bottom + MARGIN, FONT_SIZE, WIDTH, canvas.bottom + MARGIN);
	print_title(file, tree);
	print_frame(&canvas, &tree->root, 0, 0);
	if (flags & FLAME_INTERACTIVE)
		print_controls(file);
	fputs("</svg>\n", file);
}
