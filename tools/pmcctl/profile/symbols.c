// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/symbols.h"

/* kallsyms has no lengths. This limit keeps the last function of an area from covering the gap. */
#define LONGEST_KERNEL_FUNCTION	0x10000

/*
 * A segment tree, so that a lookup takes logarithmic time however the symbols overlap. Leaf i is
 * node nr_bounds + i, and holds the addresses from bounds[i] up to the next bound. The symbols of
 * an address are those of its leaf and of the leaf's ancestors.
 */
struct symbol_tree {
	uint64_t *bounds;
	size_t nr_bounds;
	size_t *first;			/* by node: where its members start */
	const struct symbol **members;	/* in the order of their ranks within each node */
};

static void drop_tree(struct symbols *symbols)
{
	free(symbols->tree->bounds);
	free(symbols->tree->first);
	free(symbols->tree->members);
	free(symbols->tree);
	symbols->tree = NULL;
}

struct symbol *symbols_add(struct symbols *symbols, uint64_t start, uint64_t length, uint64_t rank,
			   const char *name)
{
	struct symbol *symbol = new_array(1, sizeof(*symbol));

	if (symbols->tree)
		drop_tree(symbols);
	symbol->start = start;
	symbol->end = start + length < start ? UINT64_MAX : start + length;
	symbol->rank = rank;
	symbol->order = symbols->all.count;
	symbol->name = name;
	index_add(&symbols->all, KEY(rank, symbol->order), symbol);
	return symbol;
}

void symbols_add_label(struct symbols *symbols, uint64_t start, uint64_t longest, const char *name)
{
	symbols_add(symbols, start, longest, 0, name)->is_label = true;
}

static struct symbol *symbol_at(const struct symbols *symbols, size_t position)
{
	return (struct symbol *)symbols->all.entries[position].value;
}

static size_t bounds_up_to(const struct symbol_tree *tree, uint64_t address)
{
	size_t low = 0, high = tree->nr_bounds;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (tree->bounds[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_bounds(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_bounds(struct symbol_tree *tree)
{
	size_t count = 0;

	qsort(tree->bounds, tree->nr_bounds, sizeof(*tree->bounds), compare_bounds);
	for (size_t i = 0; i < tree->nr_bounds; i++)
		if (!count || tree->bounds[count - 1] != tree->bounds[i])
			tree->bounds[count++] = tree->bounds[i];
	tree->nr_bounds = count;
}

static void find_bounds(struct symbol_tree *tree, const struct symbols *symbols)
{
	size_t nr_ends = 0;

	tree->bounds = new_array(2 * symbols->all.count, sizeof(*tree->bounds));
	for (size_t i = 0; i < symbols->all.count; i++)
		tree->bounds[tree->nr_bounds++] = symbol_at(symbols, i)->start;
	sort_bounds(tree);
	for (size_t i = 0; i < symbols->all.count; i++) {
		struct symbol *symbol = symbol_at(symbols, i);
		size_t next = bounds_up_to(tree, symbol->start);

		if (symbol->is_label && next < tree->nr_bounds && tree->bounds[next] <= symbol->end)
			symbol->end = tree->bounds[next];
		else
			tree->bounds[tree->nr_bounds + nr_ends++] = symbol->end;
	}
	tree->nr_bounds += nr_ends;
	sort_bounds(tree);
}

/* Until there is room for the members, this only counts them. */
static void add_member(struct symbol_tree *tree, size_t node, const struct symbol *symbol)
{
	if (tree->members)
		tree->members[--tree->first[node]] = symbol;
	else
		tree->first[node]++;
}

static void add_members(struct symbol_tree *tree, const struct symbols *symbols)
{
	for (size_t i = symbols->all.count; i--;) {
		const struct symbol *symbol = symbol_at(symbols, i);
		size_t low = tree->nr_bounds + bounds_up_to(tree, symbol->start) - 1;
		size_t high = tree->nr_bounds + bounds_up_to(tree, symbol->end) - 1;

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				add_member(tree, low++, symbol);
			if (high % 2)
				add_member(tree, --high, symbol);
		}
	}
}

static struct symbol_tree *build_tree(struct symbols *symbols)
{
	struct symbol_tree *tree = new_array(1, sizeof(*tree));
	size_t nr_nodes;

	index_sort(&symbols->all);
	find_bounds(tree, symbols);
	nr_nodes = 2 * tree->nr_bounds;
	tree->first = new_array(nr_nodes + 1, sizeof(*tree->first));
	add_members(tree, symbols);
	for (size_t node = 1; node <= nr_nodes; node++)
		tree->first[node] += tree->first[node - 1];
	tree->members = new_array(tree->first[nr_nodes], sizeof(*tree->members));
	add_members(tree, symbols);
	return tree;
}

static bool outranks(const struct symbol *a, const struct symbol *b)
{
	return a->rank != b->rank ? a->rank > b->rank : a->order > b->order;
}

static void search_node(const struct symbol_tree *tree, size_t node, uint64_t rank,
			struct neighbours *found)
{
	const struct symbol **members = tree->members;
	size_t low = tree->first[node], high = tree->first[node + 1];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (members[middle]->rank <= rank)
			low = middle + 1;
		else
			high = middle;
	}
	if (low > tree->first[node] && (!found->below || outranks(members[low - 1], found->below)))
		found->below = members[low - 1];
	if (low < tree->first[node + 1] && (!found->above || outranks(found->above, members[low])))
		found->above = members[low];
}

static struct neighbours search(struct symbols *symbols, uint64_t address, uint64_t rank)
{
	struct neighbours found = {};
	size_t leaf;

	if (!symbols->all.count)
		return found;
	if (!symbols->tree)
		symbols->tree = build_tree(symbols);
	leaf = bounds_up_to(symbols->tree, address);
	for (size_t node = leaf ? symbols->tree->nr_bounds + leaf - 1 : 0; node; node /= 2)
		search_node(symbols->tree, node, rank, &found);
	return found;
}

const struct symbol *symbols_find(struct symbols *symbols, uint64_t address)
{
	return search(symbols, address, UINT64_MAX).below;
}

struct neighbours symbols_around(struct symbols *symbols, uint64_t address, uint64_t rank)
{
	struct neighbours found = search(symbols, address, rank);

	if (found.above)
		found.above = search(symbols, address, found.above->rank).below;
	return found;
}

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	errno = ENOEXEC;
	return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

bool take_hex(char **text, uint64_t *value)
{
	char *start = *text;

	*value = strtoull(start, text, 16);
	if (*text == start || !isspace((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

bool symbols_read_kernel(struct symbols *symbols)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t capacity = 0;

	if (!file)
		return false;
	while (getline(&line, &capacity, file) > 0) {
		char *rest = line;
		uint64_t start;

		if (take_hex(&rest, &start) && start && *rest && strchr("tTwW", *rest))
			symbols_add_label(symbols, start, LONGEST_KERNEL_FUNCTION,
					  allocated(strdup(trim(rest + 1))));
	}
	if (!feof(file))
		fail(EXIT_TROUBLE, "cannot read /proc/kallsyms: %m");
	free(line);
	fclose(file);
	return symbols->all.count;
}
