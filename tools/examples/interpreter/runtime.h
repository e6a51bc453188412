/* SPDX-License-Identifier: MIT */
/* A small language runtime: a stack machine with green threads and a mark-and-sweep collector. */
#ifndef INTERPRETER_RUNTIME_H
#define INTERPRETER_RUNTIME_H

#include <libpmc_profile.h>
#include <stdbool.h>

#define NR_THREADS	3
#define NR_LOCALS	3
#define STACK_SIZE	16
#define NR_COUNTERS	(PMC_APP_GC_RESCANS + 1)

/* Either a reference or a number. */
struct value {
	struct object *object;
	long number;
};

struct object {
	struct object *next;
	enum { UNMARKED, MARKED, SCANNED } state;
	long length;
	struct value fields[];
};

enum opcode {
	OP_PUSH,	/* the operand */
	OP_LOAD,	/* the local that the operand names */
	OP_STORE,
	OP_ADD,
	OP_MODULO,
	OP_HASH,	/* number -> number, in as many rounds as the operand says */
	OP_NEW,		/* length -> object */
	OP_GET,		/* object, index -> field */
	OP_SET,		/* object, index, field -> */
	OP_JUMP_IF_LESS,	/* to the operand */
	OP_HALT,	/* result -> */
};

struct instruction {
	enum opcode opcode;
	long operand;
};

/* What has happened at one bytecode. */
struct site {
	uint64_t runs, jumps;
};

struct method {
	uint32_t number;
	const char *name;
	const struct instruction *code;
	uint32_t length;
	struct site *sites;	/* one for each bytecode */
};

struct thread {
	const struct method *method;
	uint32_t next;
	struct value stack[STACK_SIZE];		/* its locals come first */
	int depth;
	bool halted;
	long result;
	uint64_t slices;
	uint64_t fuel_left;
};

extern struct thread threads[NR_THREADS];

/* The published counters, by their standard numbers. One real thread runs, so ++ is enough. */
extern uint64_t *counters[NR_COUNTERS];

void run_threads(const struct method *method);
struct object *new_object(long length);

/* The runtime's part in a profile. */
void announce_method(const struct method *method);
void record_sites(const struct method *method);

/* The same figures, derived without the published counters, as a check on them. */
void tally_threads(uint64_t *tally);
void tally_heap(uint64_t *tally);

#endif /* INTERPRETER_RUNTIME_H */
