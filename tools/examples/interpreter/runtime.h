/* SPDX-License-Identifier: MIT */
/* A small language runtime: a stack machine with green threads and a mark-and-sweep collector. */
#ifndef INTERPRETER_RUNTIME_H
#define INTERPRETER_RUNTIME_H

#include <libpmc.h>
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

struct thread {
	const struct instruction *code, *next;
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

void run_threads(const struct instruction *code);
struct object *new_object(long length);

/* The same figures from the runtime's own books, which never look at the published ones. */
void tally_threads(uint64_t *tally);
void tally_heap(uint64_t *tally);

#endif /* INTERPRETER_RUNTIME_H */
