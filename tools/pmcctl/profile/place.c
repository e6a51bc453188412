// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>

#include "profile/place.h"
#include "profile/profile.h"

#define UNKNOWN		"[unknown]"

/* @identity tells apart the places that have one label. */
static struct place *unique(const struct place *like, uint64_t identity)
{
	static struct hash places[PLACE_THREAD + 1];
	struct place *place = hash_obtain(&places[like->kind], KEY(like->label, identity),
					  sizeof(*place));

	if (!place->label)
		*place = *like;
	return place;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static const char *object_label(const char *object)
{
	return *object == '[' ? object : intern_format("[%s]", last_part(object));
}

/* @function and @line may be NULL. */
static struct place *make_place(enum place_kind kind, const char *object, const char *function,
				const char *line, enum grouping by)
{
	struct place place = { .kind = kind, .object = intern(object) };

	place.label = function && by != BY_OBJECT ? intern(function) : object_label(place.object);
	if (by != BY_OBJECT)
		place.function = intern(function ?: UNKNOWN);
	if (by == BY_LINE)
		place.line = line ?: intern(UNKNOWN);
	if (line)
		place.label = intern_format("%s (%s)", place.label, last_part(line));
	return unique(&place, (uintptr_t)intern_format("%s\n%s", object, line ?: ""));
}

static struct place *binary_place(struct binary *binary, uint64_t offset, enum grouping by)
{
	return make_place(PLACE_USER, binary_path(binary),
			  by == BY_OBJECT ? NULL : binary_function(binary, offset),
			  by == BY_LINE ? binary_line(binary, offset) : NULL, by);
}

static struct place *kernel_place(const struct symbol *symbol, enum grouping by)
{
	const char *module = symbol ? strchr(symbol->name, '\t') : NULL;

	if (!module)
		return make_place(PLACE_KERNEL, "[kernel]", symbol ? symbol->name : NULL, NULL, by);
	return make_place(PLACE_KERNEL, module + 1,
			  intern_format("%.*s", (int)(module - symbol->name), symbol->name),
			  NULL, by);
}

static struct place *jit_place(const struct symbol *symbol, enum grouping by)
{
	if (!symbol)
		return make_place(PLACE_USER, UNKNOWN, NULL, NULL, by);
	return make_place(PLACE_RUNTIME, "[jit]", symbol->name, NULL, by);
}

struct place *code_place(struct moment moment, uint64_t address, enum grouping by)
{
	static struct hash known;
	bool in_kernel = is_kernel_address(address);
	bool use_mappings = !in_kernel && !mapping_in_doubt(moment, address);
	const struct mapping *mapping = use_mappings ? mapping_at(moment, address) : NULL;
	const struct symbol *symbol = NULL;
	struct place *place;
	struct key key;

	if (!mapping)
		symbol = in_kernel ? kernel_symbol(address) : jit_symbol(moment, address);
	if (!mapping && !symbol && use_mappings)
		mapping = mapping_near(moment, address);
	key = mapping ? KEY(mapping->binary, address - mapping->start + mapping->offset) :
			KEY(symbol, in_kernel);
	place = hash_get(&known, key);
	if (place)
		return place;
	if (mapping)
		place = binary_place(mapping->binary, key.minor, by);
	else
		place = in_kernel ? kernel_place(symbol, by) : jit_place(symbol, by);
	return hash_put(&known, key, place);
}

struct place *thread_place(const struct pmc_record_sample *sample, bool separate)
{
	static struct hash known;
	/* A thread that is a place of its own goes by the name that it ended with. */
	struct moment moment = { .process = moment_of(&sample->head).process,
				 .time = separate ? UINT64_MAX : sample->head.time };
	const char *name = thread_name(moment, sample->tid) ?: intern(UNKNOWN);
	struct place like = { .kind = PLACE_THREAD, .label = name, .thread = name }, *place;

	if (!separate)
		return unique(&like, 0);
	place = hash_get(&known, KEY(sample->head.pid, sample->tid));
	if (place)
		return place;
	like.pid = sample->head.pid;
	like.tid = sample->tid;
	like.label = intern_format("%s-%" PRIu64 "/%" PRIu64, name, like.pid, like.tid);
	return hash_put(&known, KEY(like.pid, like.tid), unique(&like, 1));
}

static const char *site_label(const char *method, uint64_t site, bool bytecode)
{
	if (!site)
		return intern("[no site]");
	if (!bytecode)
		return intern_format("%#" PRIx64, site);
	if (!method)
		return intern_format("[method %u]@%u", PMC_SITE_METHOD(site), PMC_SITE_INDEX(site));
	return intern_format("%s@%u", method, PMC_SITE_INDEX(site));
}

struct place *site_place(struct moment moment, uint64_t site, bool bytecode)
{
	static struct hash known[2];
	const char *method = site && bytecode ? method_name(moment, PMC_SITE_METHOD(site)) : NULL;
	struct place like = { .kind = PLACE_RUNTIME };
	struct place *place = hash_get(&known[bytecode], KEY(method, site));

	if (place)
		return place;
	like.site = site_label(method, site, bytecode);
	like.label = like.site;
	return hash_put(&known[bytecode], KEY(method, site), unique(&like, site));
}
