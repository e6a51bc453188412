// SPDX-License-Identifier: MIT
/* The cells of each type of record. */
#include <string.h>
#include <time.h>

#include "../error.h"
#include "record.h"

#define MAX_FIELDS	PMC_NR_REGISTERS
#define MAX_LIST_FIELDS	3
#define BUILD_ID_SIZE	sizeof(((struct pmc_record_build_id *)NULL)->id)

struct field {
	const char *name;
	unsigned int type;
};

/* After the time and the process: @fields, then text or any number of @list's items. */
struct layout {
	const char *name;
	size_t fixed_size;
	struct field fields[MAX_FIELDS];
	struct field list[MAX_LIST_FIELDS];
};

#define NUMBER(name)	{ name, PMC_CELL_NUMBER }
#define ADDRESS(name)	{ name, PMC_CELL_ADDRESS }
#define TEXT(name)	{ name, PMC_CELL_TEXT }
#define PLAIN(word)	.name = word, .fixed_size = sizeof(struct pmc_record)
#define TYPE(word)	.name = #word, .fixed_size = sizeof(struct pmc_record_##word)

static const struct layout layouts[] = {
	[PMC_TAG_SAMPLE] = { TYPE(sample),
		.fields = { NUMBER("tid"), NUMBER("cpu"), NUMBER("periods"),
			    { "bytecode", PMC_CELL_SITE } },
		.list = { ADDRESS("caller") } },
	[PMC_TAG_MAP] = { TYPE(map),
		.fields = { ADDRESS("length"), ADDRESS("offset"), NUMBER("inode") },
		.list = { TEXT("path") } },
	[PMC_TAG_COMM] = { TYPE(comm), .fields = { NUMBER("tid") }, .list = { TEXT("name") } },
	[PMC_TAG_FORK] = { TYPE(fork), .fields = { NUMBER("parent") } },
	[PMC_TAG_EXEC] = { PLAIN("exec") },
	[PMC_TAG_SNAPSHOT] = { TYPE(snapshot),
		.fields = { ADDRESS("rax"), ADDRESS("rdx"), ADDRESS("rcx"), ADDRESS("rbx"),
			    ADDRESS("rsi"), ADDRESS("rdi"), ADDRESS("rbp"), ADDRESS("rsp"),
			    ADDRESS("r8"), ADDRESS("r9"), ADDRESS("r10"), ADDRESS("r11"),
			    ADDRESS("r12"), ADDRESS("r13"), ADDRESS("r14"), ADDRESS("r15"),
			    ADDRESS("rip") },
		.list = { ADDRESS("word") } },
	[PMC_TAG_REGION] = { TYPE(region), .fields = { NUMBER("cpu"), ADDRESS("region") } },
	[PMC_TAG_MAP_CHANGE] = { .name = "map-change", .fixed_size = sizeof(struct pmc_record_map),
		.fields = { ADDRESS("length"), ADDRESS("offset"), NUMBER("inode") },
		.list = { TEXT("path") } },
	[PMC_TAG_EVENT] = { TYPE(event), .fields = { NUMBER("period") }, .list = { TEXT("name") } },
	[PMC_TAG_LOSS] = { TYPE(loss),
		.fields = { NUMBER("cpu"), NUMBER("lost"), NUMBER("throttled"),
			    NUMBER("lost_others") } },
	[PMC_TAG_TOTAL] = { TYPE(total),
		.fields = { NUMBER("value"), NUMBER("status"), NUMBER("reason") } },
	[PMC_TAG_BUILD_ID] = { .name = "build-id", .fixed_size = sizeof(struct pmc_record_build_id),
		.fields = { NUMBER("inode"), NUMBER("length"), { "id", PMC_CELL_BYTES } },
		.list = { TEXT("path") } },
	[PMC_TAG_SYMBOL] = { TYPE(symbol),
		.fields = { ADDRESS("length") }, .list = { TEXT("name") } },
	[PMC_TAG_END] = { TYPE(end), .fields = { ADDRESS("checksum") } },
	[PMC_TAG_RATE] = { TYPE(rate), .fields = { NUMBER("rate") } },
	[PMC_TAG_TEXT] = { TYPE(text), .fields = { NUMBER("number") }, .list = { TEXT("text") } },
	[PMC_TAG_OBJECT] = { TYPE(object),
		.fields = { NUMBER("number"), NUMBER("inode"), NUMBER("state"), NUMBER("problem") },
		.list = { TEXT("path") } },
	[PMC_TAG_CODE] = { TYPE(code),
		.fields = { NUMBER("object"), ADDRESS("address"), ADDRESS("start") },
		.list = { NUMBER("symbol"), NUMBER("file"), NUMBER("line") } },
	[PMC_TAG_GENERATED] = { TYPE(generated),
		.fields = { ADDRESS("length"), NUMBER("earliest") }, .list = { TEXT("name") } },
	[PMC_TAG_METHOD] = { TYPE(method), .list = { TEXT("name") } },
	[PMC_TAG_FLAG] = { PLAIN("flag") },
	[PMC_TAG_COUNTER] = { TYPE(counter), .fields = { NUMBER("count") } },
	[PMC_TAG_JUMP] = { TYPE(jump), .fields = { NUMBER("taken"), NUMBER("target") } },
	[PMC_TAG_BRANCH] = { TYPE(branch),
		.fields = { NUMBER("taken"), NUMBER("target"), NUMBER("not_taken") } },
	[PMC_TAG_SWITCH] = { TYPE(switch),
		.fields = { NUMBER("other") }, .list = { NUMBER("target"), NUMBER("count") } },
	[PMC_TAG_CALL] = { TYPE(call),
		.fields = { NUMBER("other") }, .list = { NUMBER("type"), NUMBER("count") } },
	[PMC_TAG_TYPE] = { TYPE(type), .fields = { NUMBER("type") }, .list = { TEXT("name") } },
	[PMC_TAG_REGION_NAME] = { .name = "region-name",
		.fixed_size = sizeof(struct pmc_record_region_name),
		.fields = { ADDRESS("region"), ADDRESS("parent") }, .list = { TEXT("name") } },
};

static const struct layout unknown = { PLAIN(NULL), .list = { { "cell", PMC_CELL_RAW } } };
static const struct field common[] = { NUMBER("time"), NUMBER("pid") };

const struct pmc_file_header pmc__file_header = {
	.magic = PMC_FILE_MAGIC,
	.version = PMC_FILE_VERSION,
	.size = sizeof(struct pmc_file_header),
};

static const struct layout *layout_of(unsigned int tag)
{
	return tag < ARRAY_SIZE(layouts) && layouts[tag].name ? &layouts[tag] : &unknown;
}

static size_t count_fields(const struct field *fields, size_t room)
{
	size_t count = 0;

	while (count < room && fields[count].name)
		count++;
	return count;
}

static bool ends_in_text(const struct layout *layout)
{
	return layout->list[0].type == PMC_CELL_TEXT;
}

static size_t build_id_length(const struct pmc_record *record)
{
	return ((const struct pmc_record_build_id *)record)->length;
}

const char *pmc_tag_name(unsigned int tag)
{
	return layout_of(tag)->name;
}

const char *pmc__header_defect(const struct pmc_record *record)
{
	const struct layout *layout = layout_of(record->tag);
	size_t item_size = count_fields(layout->list, MAX_LIST_FIELDS) * CELL_SIZE;
	size_t rest = record->size - layout->fixed_size;

	if (!record->tag)
		return "has no tag";
	if (record->size % CELL_SIZE)
		return "has a size that is not a multiple of 8";
	if (record->size < layout->fixed_size + ends_in_text(layout))
		return "is too short for its type";
	if (!item_size)
		return rest ? "is too long for its type" : NULL;
	return rest % item_size ? "ends within an item of its list" : NULL;
}

const char *pmc__record_defect(const struct pmc_record *record)
{
	const char *defect = pmc__header_defect(record);

	if (defect)
		return defect;
	if (ends_in_text(layout_of(record->tag)) && ((const char *)record)[record->size - 1])
		return "has text without an end";
	if (record->tag == PMC_TAG_BUILD_ID && build_id_length(record) > BUILD_ID_SIZE)
		return "has a build id that is too long";
	return NULL;
}

int pmc__record_check(const struct pmc_record *record)
{
	const char *defect = pmc__record_defect(record);

	return defect ? misuse("the record %s", defect) : 0;
}

/* Returns the cell's field and sets its offset, or returns NULL past the last cell. */
static const struct field *locate(const struct pmc_record *record, size_t index, size_t *offset)
{
	const struct layout *layout = layout_of(record->tag);
	size_t nr_fields = count_fields(layout->fields, MAX_FIELDS);
	size_t nr_items = (record->size - layout->fixed_size) / CELL_SIZE;

	*offset = offsetof(struct pmc_record, time) + index * CELL_SIZE;
	if (index < ARRAY_SIZE(common))
		return &common[index];
	index -= ARRAY_SIZE(common);
	if (index < nr_fields)
		return &layout->fields[index];
	index -= nr_fields;
	if (index >= (ends_in_text(layout) ? 1 : nr_items))
		return NULL;
	*offset = layout->fixed_size + index * CELL_SIZE;
	return &layout->list[index % count_fields(layout->list, MAX_LIST_FIELDS)];
}

int pmc_record_cell(const struct pmc_record *record, size_t index, struct pmc_cell *cell,
		    size_t size)
{
	const struct field *field;
	const char *start;
	size_t offset;

	if (size < sizeof(*cell))
		return misuse("the size given is not a cell's");
	if (pmc__record_check(record))
		return -1;
	field = locate(record, index, &offset);
	if (!field)
		return 0;
	start = (const char *)record + offset;
	memset(cell, 0, size);
	cell->name = field->name;
	cell->type = field->type;
	if (field->type == PMC_CELL_TEXT) {
		cell->data = start;
		cell->value = strlen(start);
	} else if (field->type == PMC_CELL_BYTES) {
		cell->data = start;
		cell->value = build_id_length(record);
	} else {
		memcpy(&cell->value, start, CELL_SIZE);
	}
	return 1;
}

int pmc__record_with_text(union record_buffer *buffer, const struct pmc_record *record,
			  const char *text)
{
	const struct layout *layout = layout_of(record->tag);
	size_t length = strnlen(text, sizeof(*buffer) - layout->fixed_size - 1);
	size_t padding = CELL_SIZE - length % CELL_SIZE;
	char *end;

	if (!ends_in_text(layout))
		return misuse("a record with tag %u has no text", record->tag);
	end = mempcpy(buffer, record, layout->fixed_size);
	end = mempcpy(end, text, length);
	memset(end, 0, padding);
	buffer->record.size = layout->fixed_size + length + padding;
	if (text[length])
		buffer->record.flags |= PMC_RECORD_CUT;
	return 0;
}

uint64_t pmc__record_checksum(uint64_t sum, const struct pmc_record *record)
{
	if (record->tag >= PMC_TAG_FIRST_UNCHECKED)
		return sum;
	for (size_t offset = 0; offset < record->size; offset += CELL_SIZE) {
		uint64_t word;

		memcpy(&word, (const char *)record + offset, sizeof(word));
		sum = (sum ^ sum >> 32 ^ word) * PMC_CHECKSUM_FACTOR;
	}
	return sum;
}

uint64_t pmc__record_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint8_t pmc_trap_add(uint8_t trap, unsigned int reason)
{
	unsigned int earlier = trap & PMC_TRAP_REASON;

	if (reason == PMC_TRAP_NONE)
		return trap;
	if (reason > PMC_TRAP_MANY || (earlier != PMC_TRAP_NONE && earlier != reason))
		reason = PMC_TRAP_MANY;
	return trap | reason;
}
