// SPDX-License-Identifier: MIT
/* The stack machine. Its threads take turns, each for as many bytecodes as it has fuel. */
#include "runtime.h"

#define FUEL	1000

struct thread threads[NR_THREADS];

static void push(struct thread *thread, struct value value)
{
	thread->stack[thread->depth++] = value;
}

static struct value pop(struct thread *thread)
{
	return thread->stack[--thread->depth];
}

static struct value *pop_field(struct thread *thread)
{
	long index = pop(thread).number;

	return &pop(thread).object->fields[index];
}

static long hash(unsigned long number, long rounds)
{
	while (rounds--)
		number = (number ^ number >> 29) * 6364136223846793005UL + 1;
	return number;
}

static void step(struct thread *thread)
{
	const struct method *method = thread->method;
	uint32_t index = thread->next++;
	struct instruction instruction = method->code[index];
	struct value top;

	pmc_site_set(method->number, index);
	method->sites[index].runs++;
	switch (instruction.opcode) {
	case OP_PUSH:
		push(thread, (struct value){ .number = instruction.operand });
		break;
	case OP_LOAD:
		push(thread, thread->stack[instruction.operand]);
		break;
	case OP_STORE:
		thread->stack[instruction.operand] = pop(thread);
		break;
	case OP_ADD:
		top = pop(thread);
		thread->stack[thread->depth - 1].number += top.number;
		break;
	case OP_MODULO:
		top = pop(thread);
		thread->stack[thread->depth - 1].number %= top.number;
		break;
	case OP_HASH:
		top = pop(thread);
		push(thread, (struct value){ .number = hash(top.number, instruction.operand) });
		break;
	case OP_NEW:
		push(thread, (struct value){ .object = new_object(pop(thread).number) });
		break;
	case OP_GET:
		push(thread, *pop_field(thread));
		break;
	case OP_SET:
		top = pop(thread);
		*pop_field(thread) = top;
		break;
	case OP_JUMP_IF_LESS:
		top = pop(thread);
		if (pop(thread).number < top.number) {
			thread->next = instruction.operand;
			method->sites[index].jumps++;
		}
		break;
	case OP_HALT:
		thread->result = pop(thread).number;
		thread->halted = true;
		break;
	}
	++*counters[PMC_APP_BYTECODES];
}

static void run_slice(struct thread *thread)
{
	thread->slices++;
	for (thread->fuel_left = FUEL; thread->fuel_left && !thread->halted; thread->fuel_left--)
		step(thread);
}

void run_threads(const struct method *method)
{
	struct thread *previous = NULL;
	int running = NR_THREADS;

	for (int i = 0; i < NR_THREADS; i++)
		threads[i] = (struct thread){ .method = method, .depth = NR_LOCALS };
	for (int i = 0; running; i = (i + 1) % NR_THREADS) {
		if (threads[i].halted)
			continue;
		if (previous && previous != &threads[i])
			++*counters[PMC_APP_THREAD_SWITCHES];
		previous = &threads[i];
		run_slice(&threads[i]);
		running -= threads[i].halted;
	}
	pmc_site_set(0, 0);
}

/* All threads run the same code, so none ever has two slices in a row. */
void tally_threads(uint64_t *tally)
{
	uint64_t slices = 0;

	for (int i = 0; i < NR_THREADS; i++) {
		slices += threads[i].slices;
		tally[PMC_APP_BYTECODES] += threads[i].slices * FUEL - threads[i].fuel_left;
	}
	tally[PMC_APP_THREAD_SWITCHES] = slices - 1;
}
