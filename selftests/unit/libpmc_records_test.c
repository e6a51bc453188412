// SPDX-License-Identifier: GPL-2.0-only
/* libpmc's records: the writer, the reader, typed cells and the formatter. */
#include <errno.h>
#include <libpmc_profile.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define MAX_RECORDS	40
#define HEADER_SIZE	sizeof(struct pmc_file_header)

union any_record {
	struct pmc_record head;
	uint64_t words[64];
	char bytes[64 * 8];
};

/* Stated apart from the library's own table: fixed cells, then a list's item or text. */
static const struct shape {
	unsigned int tag, cells, item;
	bool text;
} shapes[] = {
	{ PMC_TAG_SAMPLE, 4, 1, false },	{ PMC_TAG_MAP, 3, 0, true },
	{ PMC_TAG_COMM, 1, 0, true },		{ PMC_TAG_FORK, 1, 0, false },
	{ PMC_TAG_EXEC, 0, 0, false },		{ PMC_TAG_EVENT, 1, 0, true },
	{ PMC_TAG_LOSS, 4, 0, false },		{ PMC_TAG_TOTAL, 3, 0, false },
	{ PMC_TAG_BUILD_ID, 6, 0, true },	{ PMC_TAG_SYMBOL, 1, 0, true },
	{ PMC_TAG_METHOD, 0, 0, true },		{ PMC_TAG_FLAG, 0, 0, false },
	{ PMC_TAG_COUNTER, 1, 0, false },	{ PMC_TAG_JUMP, 2, 0, false },
	{ PMC_TAG_BRANCH, 3, 0, false },	{ PMC_TAG_SWITCH, 1, 2, false },
	{ PMC_TAG_CALL, 1, 2, false },		{ PMC_TAG_TYPE, 1, 0, true },
	{ PMC_TAG_REGION, 2, 0, false },	{ PMC_TAG_REGION_NAME, 2, 0, true },
	{ 200, 0, 1, false },			/* of a later release */
};

static int file;
static char path[32];
static union any_record written[MAX_RECORDS];

static int make_file(void **state)
{
	file = memfd_create("profile", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	return file < 0;
}

static off_t file_size(void)
{
	return lseek(file, 0, SEEK_END);
}

static void overwrite(off_t offset, const void *bytes, size_t size)
{
	assert_int_equal(size, pwrite(file, bytes, size, offset));
}

static void flip_bit(size_t bit)
{
	char byte;

	assert_int_equal(1, pread(file, &byte, 1, bit / 8));
	byte ^= 1 << bit % 8;
	overwrite(bit / 8, &byte, 1);
}

static void make_random(union any_record *record)
{
	const struct shape *shape = &shapes[random() % (sizeof(shapes) / sizeof(*shapes))];
	size_t size = sizeof(record->head) + 8 * (shape->cells + shape->item * (random() % 5));

	for (size_t i = 0; i < sizeof(*record); i++)
		record->bytes[i] = random();
	if (shape->text) {
		size += 8 * (1 + random() % 5);
		record->bytes[size - 1] = '\0';
	}
	if (shape->tag == PMC_TAG_BUILD_ID)
		((struct pmc_record_build_id *)record)->length %= 33;
	record->head.tag = shape->tag;
	record->head.size = size;
	record->head.flags &= ~PMC_RECORD_QUALITY;
}

static void write_records(size_t count)
{
	struct pmc_writer *writer = pmc_writer_open(path);

	assert_non_null(writer);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(0, pmc_writer_add(writer, &written[i].head));
	assert_int_equal(0, pmc_writer_close(writer));
}

static void write_random(unsigned int seed, size_t count)
{
	srandom(seed);
	for (size_t i = 0; i < count; i++)
		make_random(&written[i]);
	write_records(count);
}

static void expect_one_line(const struct pmc_record *record)
{
	char *line = pmc_record_format(record);

	assert_non_null(line);
	for (const char *next = line; *next; next++)
		assert_in_range(*next, ' ', '~');
	free(line);
}

/* Returns the reason that reading ended with, and counts the records that are as written. */
static unsigned int read_all(size_t *same)
{
	struct pmc_reader *reader = pmc_reader_open(path);
	const struct pmc_record *record;
	int result = -1;

	*same = 0;
	for (size_t i = 0; reader && (result = pmc_reader_next(reader, &record)) > 0; i++) {
		expect_one_line(record);
		*same += i < MAX_RECORDS && record->size == written[i].head.size &&
			 !memcmp(record, &written[i], record->size);
	}
	/* The end, or the error, stays. */
	if (reader)
		assert_int_equal(result, pmc_reader_next(reader, &record));
	pmc_reader_close(reader);
	return result ? pmc_error_reason() : PMC_REASON_NONE;
}

static void what_is_written_is_read(void **state)
{
	size_t same;

	for (unsigned int seed = 1; seed <= 500; seed++) {
		write_random(seed, seed % MAX_RECORDS);
		assert_int_equal(PMC_REASON_NONE, read_all(&same));
		assert_int_equal(seed % MAX_RECORDS, same);
	}
}

static void every_truncation_gives_the_whole_records(void **state)
{
	write_random(1, MAX_RECORDS);
	for (off_t size = file_size() - 1; size >= 0; size--) {
		size_t whole = 0, same;

		for (off_t end = HEADER_SIZE; whole < MAX_RECORDS; whole++) {
			end += written[whole].head.size;
			if (end > size)
				break;
		}
		assert_int_equal(0, ftruncate(file, size));
		assert_int_equal(size < 8 ? PMC_REASON_NOT_A_PROFILE : PMC_REASON_TRUNCATED,
				 read_all(&same));
		assert_int_equal(whole, same);
	}
}

static void no_wrong_bit_goes_unnoticed(void **state)
{
	size_t same;

	for (unsigned int seed = 1; seed <= 4; seed++) {
		size_t checked;

		write_random(seed, 8);
		checked = file_size() - sizeof(struct pmc_record_end);
		for (size_t bit = 0; bit < 8 * checked; bit++) {
			flip_bit(bit);
			assert_int_not_equal(PMC_REASON_NONE, read_all(&same));
			flip_bit(bit);
		}
	}
}

static void expect_damage(uint16_t tag, uint16_t size, const char *words)
{
	size_t same;

	written[0] = (union any_record){ .head = { .tag = 200, .size = sizeof(written[0]) } };
	memset(&written[0].head + 1, 'x', sizeof(written[0]) - sizeof(written[0].head));
	write_records(1);
	overwrite(HEADER_SIZE, (uint16_t[]){ tag, size }, 4);
	assert_int_equal(PMC_REASON_DAMAGED, read_all(&same));
	assert_int_equal(EBADMSG, errno);
	assert_non_null(strstr(pmc_error(), "offset 0x10 "));
	assert_non_null(strstr(pmc_error(), words));
}

static void damage_is_named_and_located(void **state)
{
	expect_damage(0, 32, "no tag");
	expect_damage(200, 0, "too short");
	expect_damage(200, 36, "multiple of 8");
	expect_damage(PMC_TAG_SAMPLE, 56, "too short");
	expect_damage(PMC_TAG_METHOD, 32, "too short");
	expect_damage(PMC_TAG_COUNTER, PMC_MAX_RECORD_SIZE, "too long");
	expect_damage(PMC_TAG_CALL, 48, "within an item");
	expect_damage(PMC_TAG_METHOD, 40, "without an end");
}

static void the_header_is_checked(void **state)
{
	size_t same;

	write_records(0);
	overwrite(8, &(uint32_t){ PMC_FILE_VERSION + 1 }, 4);
	assert_int_equal(PMC_REASON_NEWER_PROFILE, read_all(&same));
	overwrite(8, (uint32_t[]){ PMC_FILE_VERSION, ~7U }, 8);
	assert_int_equal(PMC_REASON_DAMAGED, read_all(&same));
	overwrite(0, "PERFILE2", 8);
	assert_int_equal(PMC_REASON_NOT_A_PROFILE, read_all(&same));
	write_records(0);
	overwrite(file_size(), "", 1);
	assert_int_equal(PMC_REASON_DAMAGED, read_all(&same));
}

static void a_longer_header_and_private_records_are_stepped_over(void **state)
{
	size_t same;

	written[0].head = (struct pmc_record){ .tag = PMC_TAG_FIRST_PRIVATE, .size = 48 };
	written[1].head = (struct pmc_record){ .tag = PMC_TAG_FLAG, .size = 32 };
	write_records(2);
	assert_int_equal(PMC_REASON_NONE, read_all(&same));
	assert_int_equal(2, same);
	overwrite(12, &(uint32_t){ HEADER_SIZE + 48 }, 4);
	written[0] = written[1];
	assert_int_equal(PMC_REASON_NONE, read_all(&same));
	assert_int_equal(1, same);
}

static void marks_of_quality_stick(void **state)
{
	static const uint16_t given[] = { 0, PMC_RECORD_LOST | PMC_RECORD_CUT, 0,
					  PMC_RECORD_ESTIMATED };
	size_t same;

	for (int i = 0; i < 4; i++)
		written[i].head = (struct pmc_record){ .tag = PMC_TAG_FLAG, .size = 32,
						       .flags = given[i] };
	write_records(4);
	written[2].head.flags |= PMC_RECORD_LOST;
	written[3].head.flags |= PMC_RECORD_LOST;
	assert_int_equal(PMC_REASON_NONE, read_all(&same));
	assert_int_equal(4, same);
}

static void text_of_any_length_is_kept_or_marked(void **state)
{
	static const size_t lengths[] = { 0, 7, 8, 65495, 65496, 100000 };
	struct pmc_record head = { .tag = PMC_TAG_METHOD };
	struct pmc_writer *writer = pmc_writer_open(path);
	const struct pmc_record *record;
	struct pmc_reader *reader;
	static char text[100001];
	struct pmc_cell cell;

	for (int i = 0; i < 6; i++) {
		memset(text, 'x', lengths[i]);
		assert_int_equal(0, pmc_writer_add_text(writer, &head, text));
	}
	assert_int_equal(0, pmc_writer_close(writer));
	reader = pmc_reader_open(path);
	for (int i = 0; i < 6; i++) {
		assert_int_equal(1, pmc_reader_next(reader, &record));
		assert_int_equal(1, pmc_record_cell(record, 2, &cell, sizeof(cell)));
		assert_int_equal(PMC_CELL_TEXT, cell.type);
		assert_int_equal(i < 4 ? lengths[i] : 65495, cell.value);
		assert_int_equal(i < 4 ? 0 : PMC_RECORD_CUT, record->flags);
		assert_int_equal(0, pmc_record_cell(record, 3, &cell, sizeof(cell)));
		assert_int_equal(0, pmc_record_cell(record, SIZE_MAX, &cell, sizeof(cell)));
	}
	pmc_reader_close(reader);
}

static void a_record_reads_as_its_cells_by_name(void **state)
{
	union any_record call = { .words = { [2] = 5, 6, 1, 10, 11, 20, 21 } };
	char *line;

	call.head = pmc_site_head(PMC_TAG_CALL, 72, 3, 14);
	call.head.trap = 9 | PMC_TRAP_RECOMPILED;
	call.head.flags |= PMC_RECORD_LOST;
	call.head.own_flags = 0x81;
	line = pmc_record_format(&call.head);
	assert_string_equal(line,
			    "3@14 call trap=9,recompiled flags=lost,own:0x81 time=0 pid=0 other=1 type=10 count=11 type=20 count=21");
	free(line);
}

static void traps_go_from_none_to_one_to_many(void **state)
{
	assert_int_equal(5, pmc_trap_add(PMC_TRAP_NONE, 5));
	assert_int_equal(5, pmc_trap_add(5, 5));
	assert_int_equal(5, pmc_trap_add(5, PMC_TRAP_NONE));
	assert_int_equal(PMC_TRAP_MANY, pmc_trap_add(5, 6));
	assert_int_equal(PMC_TRAP_MANY, pmc_trap_add(PMC_TRAP_MANY, 5));
	assert_int_equal(PMC_TRAP_MANY, pmc_trap_add(PMC_TRAP_NONE, 256));
	assert_int_equal(5 | PMC_TRAP_RECOMPILED, pmc_trap_add(5 | PMC_TRAP_RECOMPILED, 5));
}

static void wrong_records_are_not_written(void **state)
{
	struct pmc_record_end end = { .head = { .tag = PMC_TAG_END, .size = sizeof(end) } };
	struct pmc_record huge = pmc_site_head(PMC_TAG_FLAG, 0x10000 + sizeof(huge), 1, 0);
	struct pmc_record exec = { .tag = PMC_TAG_EXEC, .size = sizeof(exec) };
	struct pmc_writer *writer = pmc_writer_open(path);

	assert_int_equal(-1, pmc_writer_add(writer, &end.head));
	assert_int_equal(-1, pmc_writer_add(writer, &huge));
	assert_int_equal(-1, pmc_writer_add_text(writer, &exec, "text"));
	assert_int_equal(0, pmc_writer_close(writer));
	assert_int_equal(HEADER_SIZE + sizeof(end), file_size());
	assert_int_equal(-1, pmc_site_record(&huge));
	assert_int_equal(-1, pmc_site_record(&exec));
	assert_int_equal(-1, pmc_name_method(0, "none"));
}

static void a_full_disk_is_reported(void **state)
{
	struct pmc_record flag = { .tag = PMC_TAG_FLAG, .size = sizeof(flag) };
	struct pmc_writer *writer = pmc_writer_open("/dev/full");

	assert_int_equal(-1, pmc_writer_flush(writer));
	assert_int_equal(-1, pmc_writer_add(writer, &flag));
	assert_int_equal(-1, pmc_writer_close(writer));
	assert_int_equal(ENOSPC, errno);
	assert_string_equal("cannot write /dev/full: No space left on device", pmc_error());
}

static void *name_while_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	pmc_name_method(1, "cancelled");
	return NULL;
}

/* Spooling writes, which is a cancellation point, while it holds the process lock. */
static void a_cancelled_thread_does_not_keep_the_lock(void **state)
{
	pid_t child = fork();
	pthread_t thread;
	int status;

	if (!child) {
		alarm(30);
		_exit(pthread_create(&thread, NULL, name_while_cancelled, NULL) ||
		      pthread_join(thread, NULL) || pmc_name_method(2, "later"));
	}
	assert_int_equal(child, waitpid(child, &status, 0));
	assert_int_equal(0, status);
}

/* The variable names a file that is no spool, as it may once its profiler has gone. */
static void a_spool_is_bounded_and_never_another_file(void **state)
{
	static char name[PMC_MAX_RECORD_SIZE];
	int added = 0;

	assert_int_equal(0, ftruncate(file, 0));
	setenv(PMC_SPOOL_VARIABLE, path, true);
	memset(name, 'x', sizeof(name) - 1);
	while (!pmc_name_method(1, name))
		added++;
	assert_int_equal(ENOSPC, errno);
	assert_int_equal(PMC_MAX_SPOOL_SIZE / PMC_MAX_RECORD_SIZE, added);
	assert_int_equal(0, file_size());
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_written_is_read),
		cmocka_unit_test(every_truncation_gives_the_whole_records),
		cmocka_unit_test(no_wrong_bit_goes_unnoticed),
		cmocka_unit_test(damage_is_named_and_located),
		cmocka_unit_test(the_header_is_checked),
		cmocka_unit_test(a_longer_header_and_private_records_are_stepped_over),
		cmocka_unit_test(marks_of_quality_stick),
		cmocka_unit_test(text_of_any_length_is_kept_or_marked),
		cmocka_unit_test(a_record_reads_as_its_cells_by_name),
		cmocka_unit_test(traps_go_from_none_to_one_to_many),
		cmocka_unit_test(wrong_records_are_not_written),
		cmocka_unit_test(a_full_disk_is_reported),
		cmocka_unit_test(a_cancelled_thread_does_not_keep_the_lock),
		cmocka_unit_test(a_spool_is_bounded_and_never_another_file),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, make_file, NULL);
}
