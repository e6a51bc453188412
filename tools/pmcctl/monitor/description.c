// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A description is JSON. A metric's formula is a list of nodes, each a string of a letter and
 * numbers:
 *
 *	c VALUE STATUS REASON		a constant
 *	e EVENT				the count of the set's event with that index
 *	t				the elapsed nanoseconds
 *	o OPERATOR NODE NODE		an operation on earlier nodes
 *	? NODE NODE NODE		a choice
 *
 * A set outlives an upgrade of pmcctl, so a change to any of these numbers needs a new FORMAT.
 */
#include <json-c/json_tokener.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/description.h"
#include "output/json.h"
#include "util/lookup.h"

#define FORMAT		"pmcctl-set 1"
#define MAX_SETS	65536

const char *name_of_set(const char *name, size_t index)
{
	return index ? intern_format("%s.%zu", name, index + 1) : intern(name);
}

static char *node_text(const struct node *node, const size_t **input)
{
	const struct count *constant = &node->constant;
	const size_t *operands = node->operands;
	size_t event;

	switch (node->kind) {
	case NODE_CONSTANT:
		return format("c %.21Lg %u %u", has_value(constant) ? constant->value : 0,
			      constant->status, constant->reason);
	case NODE_INPUT:
		event = *(*input)++;
		return event == INPUT_ELAPSED ? format("t") : format("e %zu", event);
	case NODE_OPERATION:
		return format("o %d %zu %zu", node->operator, operands[0], operands[1]);
	default:
		return format("? %zu %zu %zu", operands[0], operands[1], operands[2]);
	}
}

static void put_metric(json_object *object, const struct metric *metric)
{
	const size_t *input = metric->inputs;
	json_object *nodes;

	json_put_text(object, "name", metric->name);
	json_put_text(object, "unit", metric->unit);
	json_put_bool(object, "model-specific", metric->model_specific);
	nodes = json_put_array(object, "nodes");
	for (size_t i = 0; i < metric->formula.count; i++) {
		char *text = node_text(&metric->formula.nodes[i], &input);

		json_put_text(nodes, NULL, text);
		free(text);
	}
}

char *description_make(const struct pmc_events *events, const struct metrics *metrics,
		       size_t nr_sets)
{
	json_object *document = json_new(), *list;
	char *text;

	json_put_text(document, "format", FORMAT);
	json_put_count(document, "made", now_ns());
	json_put_count(document, "sets", nr_sets);
	list = json_put_array(document, "events");
	for (size_t i = 0; i < pmc_events_count(events); i++)
		json_put_text(list, NULL, pmc_events_get(events, i)->name);
	list = json_put_array(document, "metrics");
	for (size_t i = 0; i < metrics->count; i++)
		put_metric(json_put_object(list, NULL), &metrics->list[i]);
	text = format("%s", (char *)allocated((char *)json_object_to_json_string(document)));
	json_object_put(document);
	return text;
}

/* Interned; "" for anything but a string. */
static const char *text_of(json_object *value)
{
	return intern(json_object_is_type(value, json_type_string) ? json_object_get_string(value) :
								     "");
}

static size_t length_of(json_object *value)
{
	return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

static bool parse_node(struct metric *metric, const char *text, size_t nr_events)
{
	long double value;
	size_t index = metric->formula.count, event = INPUT_ELAPSED;
	struct node *node = APPEND(metric->formula.nodes, metric->formula.count);
	size_t *operands = node->operands;
	unsigned int number, reason;

	if (sscanf(text, "c %Lg %u %u", &value, &number, &reason) == 3) {
		if (!isfinite(value) || number > PMC_STATUS_NOT_SUPPORTED)
			return false;
		node->constant = count_mark(count_exact(value), number, reason);
		return true;
	}
	if (!strcmp(text, "t") || (sscanf(text, "e %zu", &event) == 1 && event < nr_events)) {
		node->kind = NODE_INPUT;
		*APPEND(metric->inputs, metric->nr_inputs) = event;
		return true;
	}
	if (sscanf(text, "o %u %zu %zu", &number, &operands[0], &operands[1]) == 3 &&
	    number <= COUNT_XOR) {
		node->kind = NODE_OPERATION;
		node->operator = number;
	} else if (sscanf(text, "? %zu %zu %zu", &operands[0], &operands[1], &operands[2]) == 3) {
		node->kind = NODE_CHOICE;
	} else {
		return false;
	}
	return operands[0] < index && operands[1] < index && operands[2] < index;
}

static bool parse_metric(struct metric *metric, json_object *object, size_t nr_events)
{
	json_object *nodes = json_object_object_get(object, "nodes");

	metric->name = text_of(json_object_object_get(object, "name"));
	metric->unit = text_of(json_object_object_get(object, "unit"));
	metric->model_specific =
		json_object_get_boolean(json_object_object_get(object, "model-specific"));
	for (size_t i = 0; i < length_of(nodes); i++)
		if (!parse_node(metric, text_of(json_object_array_get_idx(nodes, i)), nr_events))
			return false;
	return *metric->name && metric->formula.count;
}

static bool parse_document(struct description *description, json_object *document,
			   size_t nr_events)
{
	json_object *events = json_object_object_get(document, "events");
	json_object *list = json_object_object_get(document, "metrics");
	struct metrics *metrics = &description->metrics;

	description->made_ns = json_object_get_uint64(json_object_object_get(document, "made"));
	description->nr_sets = json_object_get_uint64(json_object_object_get(document, "sets"));
	if (strcmp(text_of(json_object_object_get(document, "format")), FORMAT) ||
	    length_of(events) != nr_events || description->nr_sets > MAX_SETS)
		return false;
	description->names = new_array(nr_events, sizeof(*description->names));
	for (size_t i = 0; i < nr_events; i++)
		description->names[i] = text_of(json_object_array_get_idx(events, i));
	for (size_t i = 0; i < length_of(list); i++)
		if (!parse_metric(APPEND(metrics->list, metrics->count),
				  json_object_array_get_idx(list, i), nr_events))
			return false;
	return true;
}

bool description_parse(struct description *description, const char *text, size_t nr_events)
{
	json_object *document = json_tokener_parse(text);
	struct description parsed = {};
	bool valid = parse_document(&parsed, document, nr_events);

	json_object_put(document);
	*description = valid ? parsed : (struct description){};
	return valid;
}
