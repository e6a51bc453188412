/* SPDX-License-Identifier: MIT */
/*
 * libpmc: sampling, profiles, and a runtime's part in them.
 *
 * The conventions are those of <libpmc.h>, except that a reader, a writer or a
 * set's rings serve one thread at a time. A record that the library returns has
 * been checked, so it can be cast to the struct of its tag.
 */
#ifndef LIBPMC_PROFILE_H
#define LIBPMC_PROFILE_H

#include "libpmc.h"
#include "linux/pmc_record.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmc_reader;
struct pmc_rings;
struct pmc_writer;

#define PMC_REASON_NOT_A_PROFILE	1056	/* EBADMSG */
#define PMC_REASON_NEWER_PROFILE	1057	/* EPROTONOSUPPORT */
#define PMC_REASON_DAMAGED		1058	/* EBADMSG */
#define PMC_REASON_TRUNCATED		1059	/* ENODATA: all records so far were whole */

/* Sampling */

/**
 * pmc_rings_open_with() - make a set sample one of its events
 * @set: a set from pmc_open_with() that has had no target yet
 * @options: with at least a &pmc_options.sample_period and a &pmc_options.ring_size
 * @size: sizeof(*options)
 *
 * pmc_get_fd() then gives POLLIN while a ring is a quarter full.
 *
 * Return: the rings, or NULL. The set lives until they are closed too.
 */
struct pmc_rings *pmc_rings_open_with(struct pmc_set *set, const struct pmc_options *options,
				      size_t size);

/**
 * pmc_rings_open() - pmc_rings_open_with(), with four options as arguments
 * @set: the set
 * @event: &pmc_options.sample_event
 * @period: &pmc_options.sample_period
 * @ring_size: &pmc_options.ring_size
 * @flags: &pmc_options.sample_flags
 *
 * Return: the rings, or NULL.
 */
struct pmc_rings *pmc_rings_open(struct pmc_set *set, size_t event, uint64_t period,
				 size_t ring_size, unsigned int flags);

/**
 * pmc_rings_next() - take a record out of the rings, without waiting
 * @rings: the rings
 * @record: set to a record that lasts until the next call
 *
 * Successive calls make a round of the rings. Each ring gives the records that
 * it held when the round reached it, then a PMC_TAG_LOSS if it has dropped any.
 *
 * Return: 1 for a record, 0 at the end of a round, or -1.
 */
int pmc_rings_next(struct pmc_rings *rings, const struct pmc_record **record);

/**
 * pmc_rings_close() - free the rings
 * @rings: the rings
 */
void pmc_rings_close(struct pmc_rings *rings);

/* Records */

#define PMC_CELL_NUMBER		1
#define PMC_CELL_ADDRESS	2
#define PMC_CELL_SITE		3	/* a PMC_SITE(), or 0 */
#define PMC_CELL_TEXT		4
#define PMC_CELL_BYTES		5
#define PMC_CELL_RAW		6	/* of a type of record that this release does not know */

/**
 * struct pmc_cell - one value of a record
 * @name: such as "pid"; the items of a list repeat their names
 * @data: the text or bytes, inside the record; otherwise NULL
 * @value: the value, or the length of @data
 * @type: PMC_CELL_*
 * @padding: zero
 */
struct pmc_cell {
	const char *name;
	const char *data;
	uint64_t value;
	uint32_t type;
	uint32_t padding;
};

/**
 * pmc_tag_name() - name a type of record
 * @tag: a PMC_TAG_*
 *
 * Return: a word that never changes, such as "sample"; NULL if it is unknown.
 */
const char *pmc_tag_name(unsigned int tag);

/**
 * pmc_record_cell() - get a record's cells in turn
 * @record: the record
 * @index: from 0; text or bytes count as one cell
 * @cell: filled in
 * @size: sizeof(*cell)
 *
 * Return: 1 for a cell, 0 past the last, or -1 if the record is malformed.
 */
int pmc_record_cell(const struct pmc_record *record, size_t index, struct pmc_cell *cell,
		    size_t size);

/**
 * pmc_record_format() - describe a record on one line, as pmcctl dump does
 * @record: the record
 *
 * Return: its site, type, trap state, flags and cells, to be freed with free();
 * or NULL.
 */
char *pmc_record_format(const struct pmc_record *record);

/**
 * pmc_trap_add() - note in a trap state that a site has trapped
 * @trap: the state so far
 * @reason: 1 to 126; anything higher counts as many reasons
 *
 * Return: the new state, with PMC_TRAP_RECOMPILED as it was.
 */
uint8_t pmc_trap_add(uint8_t trap, unsigned int reason);

/* Files */

/**
 * pmc_reader_open() - open a profile
 * @path: the file, or a pipe
 *
 * Return: the reader, or NULL.
 */
struct pmc_reader *pmc_reader_open(const char *path);

/**
 * pmc_reader_next() - get the next record
 * @reader: the reader
 * @record: set to a record that lasts until the next call. Pass over it if you
 *	do not know its tag.
 *
 * Damage that leaves the records well-formed shows only at PMC_TAG_END.
 *
 * Return: 1 for a record, 0 after PMC_TAG_END, or -1. The reason is
 * PMC_REASON_TRUNCATED if the file just stops.
 */
int pmc_reader_next(struct pmc_reader *reader, const struct pmc_record **record);

/**
 * pmc_reader_offset() - locate the record last read
 * @reader: the reader
 *
 * Return: its offset in the file.
 */
uint64_t pmc_reader_offset(const struct pmc_reader *reader);

/**
 * pmc_reader_rewind() - go back to the first record
 * @reader: the reader; not of a pipe (ESPIPE)
 *
 * Return: 0 or -1.
 */
int pmc_reader_rewind(struct pmc_reader *reader);

/**
 * pmc_reader_close() - free a reader
 * @reader: the reader
 */
void pmc_reader_close(struct pmc_reader *reader);

/**
 * pmc_writer_open() - begin a profile
 * @path: a file to replace, or to create with mode 0600
 *
 * Return: the writer, or NULL.
 */
struct pmc_writer *pmc_writer_open(const char *path);

/**
 * pmc_writer_add() - append a record, with the marks of quality seen so far
 * @writer: the writer
 * @record: anything well-formed but PMC_TAG_END
 *
 * After a failure to write, every later call fails in the same way.
 *
 * Return: 0 or -1.
 */
int pmc_writer_add(struct pmc_writer *writer, const struct pmc_record *record);

/**
 * pmc_writer_add_text() - append a record that ends in text
 * @writer: the writer
 * @record: the cells before the text; its size is ignored
 * @text: cut if it is too long, with PMC_RECORD_CUT
 *
 * Return: 0 or -1.
 */
int pmc_writer_add_text(struct pmc_writer *writer, const struct pmc_record *record,
			const char *text);

/**
 * pmc_writer_flush() - put the records so far into the file
 * @writer: the writer
 *
 * Return: 0 or -1.
 */
int pmc_writer_flush(struct pmc_writer *writer);

/**
 * pmc_writer_close() - end a profile and free its writer
 * @writer: the writer
 *
 * Return: 0, or -1 if anything could not be written.
 */
int pmc_writer_close(struct pmc_writer *writer);

/* Interpreters and JITs */

/*
 * A process's names and records wait in a spool: a profile without an end, in
 * a memfd of this name. A profiler can give its command one, as a path under
 * /proc in this variable. Otherwise the process makes its own, and a profiler
 * finds it in /proc/PID/fd. A process may add this many bytes.
 */
#define PMC_SPOOL_VARIABLE	"PMC_SPOOL"
#define PMC_SPOOL_NAME		"pmc-spool"
#define PMC_SPOOL_LINK		"/memfd:" PMC_SPOOL_NAME " (deleted)"
#define PMC_MAX_SPOOL_SIZE	(64 << 20)

/* The calling thread's site. Generated code may store to it too. */
#ifdef __GLIBC__
extern __thread volatile uint64_t pmc_site __attribute__((tls_model("initial-exec")));
#else
extern __thread volatile uint64_t pmc_site;
#endif

/**
 * pmc_sites_enable() - put each thread's site into this process's samples
 *
 * It holds for later threads and forked children too. If it fails, as without
 * the module, the other functions here still work. On musl it fails with
 * ENOTSUP if dlopen() loaded libpmc.
 *
 * Return: 0 or -1.
 */
int pmc_sites_enable(void);

/**
 * pmc_site_set() - publish the calling thread's site, with one store
 * @method: from 1; with 0 for both, the thread is at no site
 * @index: the bytecode's index in the method
 */
PMC_INLINE void pmc_site_set(uint32_t method, uint32_t index)
{
	pmc_site = PMC_SITE(method, index);
}

/**
 * pmc_name_method() - name a method in any profile of this process
 * @method: from 1. A number may be given a new name when it is reused.
 * @name: the name
 *
 * Return: 0 or -1.
 */
int pmc_name_method(uint32_t method, const char *name);

/**
 * pmc_name_type() - name a receiver's type in any profile of this process
 * @type: as in &struct pmc_record_call
 * @name: the name
 *
 * Return: 0 or -1.
 */
int pmc_name_type(uint64_t type, const char *name);

/**
 * pmc_site_record() - add a runtime's record to any profile of this process
 * @record: of a runtime's tag, a private one or PMC_TAG_SYMBOL. Its time and
 *	process are ignored.
 *
 * Return: 0 or -1; ENOSPC past PMC_MAX_SPOOL_SIZE.
 */
int pmc_site_record(const struct pmc_record *record);

/**
 * pmc_site_head() - begin a record about a bytecode
 * @tag: its tag
 * @size: of the whole record
 * @method: the method
 * @index: the bytecode's index in the method
 *
 * Return: the header, with no trap state and no flags of the runtime's own.
 */
PMC_INLINE struct pmc_record pmc_site_head(uint16_t tag, size_t size, uint32_t method,
					   uint32_t index)
{
	/* A size that does not fit becomes one that is refused. */
	struct pmc_record head = { tag, (uint16_t)(size <= PMC_MAX_RECORD_SIZE ? size : 0),
				   PMC_RECORD_BYTECODE, 0, 0, PMC_SITE(method, index), 0, 0 };

	return head;
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* LIBPMC_PROFILE_H */
