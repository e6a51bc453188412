// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw reads the tables, and gives each rule as DWARF expressions, which are kept and evaluated
 * here. Its own unwinder would read the tables again for each frame and each address space, and
 * cannot say whether a chain ended or broke.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/cfi.h"
#include "profile/libdw.h"
#include "util/lookup.h"

#define MAX_OPERANDS	16

/* The first step of a rule gives the canonical frame address, and each other one a register. */
struct cfi_step {
	unsigned int number;
	size_t nr_ops;
	const Dwarf_Op *ops;
};

struct table {
	bool opened, tried_debug_frame;
	Elf *elf;
	Dwarf_CFI *eh_frame, *debug_frame;
};

struct machine {
	const struct pmc_record_snapshot *snapshot;
	const struct registers *registers;
	uint64_t cfa;
	uint64_t operands[MAX_OPERANDS];
	size_t count;
};

#define CFA(base, offset)	{ 0, 1, (const Dwarf_Op[]){ { .atom = DW_OP_breg0 + (base), \
							      .number = (offset) } } }
#define SAVED(which, offset)	{ which, 2, (const Dwarf_Op[]){ { .atom = DW_OP_call_frame_cfa }, \
				  { .atom = DW_OP_plus_uconst, .number = (offset) } } }

static struct cfi_step entry_steps[] = { CFA(PMC_REGISTER_SP, 8), SAVED(PMC_REGISTER_IP, -8) };
static struct cfi_step frame_pointer_steps[] = {
	CFA(PMC_REGISTER_BP, 16), SAVED(PMC_REGISTER_BP, -16), SAVED(PMC_REGISTER_IP, -8),
};

static const struct cfi_rule entry_rule = {
	.nr_steps = ARRAY_SIZE(entry_steps), .steps = entry_steps,
};

const struct cfi_rule cfi_frame_pointer_rule = {
	.frame_pointer = true, .nr_steps = ARRAY_SIZE(frame_pointer_steps),
	.steps = frame_pointer_steps,
};

/* The file is read and not mapped, since a build may truncate it meanwhile. */
static struct table *table_of(struct binary *binary)
{
	static struct hash tables;
	struct table *table = hash_obtain(&tables, KEY(binary, 0), sizeof(*table));
	GElf_Ehdr header;

	if (table->opened || binary_fd(binary) < 0)
		return table;
	table->opened = true;
	libdw_load();
	table->elf = DW(elf_begin)(binary_fd(binary), ELF_C_READ, NULL);
	if (DW(gelf_getehdr)(table->elf, &header) && header.e_machine == EM_X86_64)
		table->eh_frame = DW(dwarf_getcfi_elf)(table->elf);
	else
		table->elf = NULL;
	return table;
}

static bool has_debug_frame(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (DW(elf_getshdrstrndx)(elf, &names))
		return false;
	for (size_t i = 1; DW(gelf_getshdr)(DW(elf_getscn)(elf, i), &header); i++)
		if (strstr(DW(elf_strptr)(elf, names, header.sh_name) ?: "", "debug_frame"))
			return true;
	return false;
}

/* Go has only this table. libdw reads all the debug sections with it, so it comes last. */
static Dwarf_CFI *debug_frame_of(struct table *table)
{
	if (!table->tried_debug_frame && has_debug_frame(table->elf))
		table->debug_frame = DW(dwarf_getcfi)(DW(dwarf_begin_elf)(table->elf, DWARF_C_READ,
									  NULL));
	table->tried_debug_frame = true;
	return table->debug_frame;
}

static Dwarf_Frame *find_frame(struct table *table, uint64_t offset)
{
	Dwarf_Frame *frame;
	GElf_Phdr segment;

	for (int i = 0; table->elf && DW(gelf_getphdr)(table->elf, i, &segment); i++) {
		uint64_t address = offset - segment.p_offset + segment.p_vaddr;

		if (segment.p_type != PT_LOAD || offset - segment.p_offset >= segment.p_filesz)
			continue;
		if (!DW(dwarf_cfi_addrframe)(table->eh_frame, address, &frame) ||
		    !DW(dwarf_cfi_addrframe)(debug_frame_of(table), address, &frame))
			return frame;
	}
	return NULL;
}

static void add_step(struct cfi_rule *rule, unsigned int number, const Dwarf_Op *ops, size_t count)
{
	*APPEND(rule->steps, rule->nr_steps) = (struct cfi_step){
		number, count, memcpy(new_array(count, sizeof(*ops)), ops, count * sizeof(*ops)),
	};
}

/* A register without a step keeps its value: libdw takes rbx to be undefined unless it is saved. */
static struct cfi_rule *make_rule(Dwarf_Frame *frame)
{
	Dwarf_Op room[3], *ops;
	struct cfi_rule *rule;
	size_t count;

	if (DW(dwarf_frame_cfa)(frame, &ops, &count) || !count)
		return NULL;
	rule = new_array(1, sizeof(*rule));
	DW(dwarf_frame_info)(frame, NULL, NULL, &rule->signal_frame);
	rule->frame_pointer = ops->atom == DW_OP_breg0 + PMC_REGISTER_BP ||
			      (ops->atom == DW_OP_bregx && ops->number == PMC_REGISTER_BP);
	add_step(rule, 0, ops, count);
	for (unsigned int number = 0; number < PMC_NR_REGISTERS; number++) {
		if (DW(dwarf_frame_register)(frame, number, room, &ops, &count))
			continue;
		if (count)
			add_step(rule, number, ops, count);
		else if (number == PMC_REGISTER_IP)
			rule->outermost = ops == room;
	}
	return rule;
}

/* Some linkers write no table for PLT stubs: "[endbr64] [bnd] jmp *slot(%rip)". */
static bool is_stub(struct binary *binary, uint64_t offset)
{
	char code[8] = "", *next = code;

	if (pread(binary_fd(binary), code, sizeof(code), offset) < 0)
		return false;
	next += memcmp(next, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	next += *next == '\xf2';
	return !memcmp(next, "\xff\x25", 2);
}

const struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t offset)
{
	static const struct cfi_rule none;
	static struct hash rules;
	const struct cfi_rule *rule = hash_get(&rules, KEY(binary, offset));

	if (!rule) {
		Dwarf_Frame *frame = find_frame(table_of(binary), offset);

		rule = frame ? make_rule(frame) : is_stub(binary, offset) ? &entry_rule : NULL;
		rule = hash_put(&rules, KEY(binary, offset), (void *)(rule ?: &none));
		free(frame);
	}
	return rule == &none ? NULL : rule;
}

static enum cfi_result load(const struct pmc_record_snapshot *snapshot, uint64_t *value)
{
	uint64_t offset = *value - snapshot->head.site;
	size_t size = snapshot->head.size - sizeof(*snapshot);

	if (offset >= size || size - offset < sizeof(*value))
		return CFI_OUT_OF_REACH;
	memcpy(value, (const char *)snapshot->words + offset, sizeof(*value));
	return CFI_DONE;
}

static enum cfi_result push(struct machine *machine, uint64_t value)
{
	if (machine->count == MAX_OPERANDS)
		return CFI_FAILED;
	machine->operands[machine->count++] = value;
	return CFI_DONE;
}

static enum cfi_result push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	if (number >= PMC_NR_REGISTERS)
		return CFI_FAILED;
	return push(machine, machine->registers->at[number] + offset);
}

static enum cfi_result combine(unsigned int atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		break;
	case DW_OP_minus:
		*left -= right;
		break;
	case DW_OP_mul:
		*left *= right;
		break;
	case DW_OP_and:
		*left &= right;
		break;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		break;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		break;
	default:
		return CFI_FAILED;
	}
	return CFI_DONE;
}

static enum cfi_result operate(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t *top = &machine->operands[machine->count - 1];

	switch (op->atom) {
	case DW_OP_plus_uconst:
		return combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return load(machine->snapshot, top);
	case DW_OP_drop:
		machine->count--;
		/* fall through */
	case DW_OP_stack_value:
		return CFI_DONE;
	}
	return --machine->count ? combine(op->atom, top - 1, *top) : CFI_FAILED;
}

/* These are the operations that compilers, linkers, glibc and OpenSSL put in their tables. */
static enum cfi_result execute(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	}
	return machine->count ? operate(machine, op) : CFI_FAILED;
}

static enum cfi_result evaluate(struct machine *machine, const struct cfi_step *step,
				uint64_t *value)
{
	machine->count = 0;
	for (size_t i = 0; i < step->nr_ops; i++) {
		enum cfi_result result = execute(machine, &step->ops[i]);

		if (result)
			return result;
	}
	if (!machine->count)
		return CFI_FAILED;
	*value = machine->operands[machine->count - 1];
	return CFI_DONE;
}

/* An expression gives the address at which the register was saved, unless it says otherwise. */
static enum cfi_result restore(struct machine *machine, const struct cfi_step *step,
			       uint64_t *value)
{
	unsigned int last = step->ops[step->nr_ops - 1].atom;
	enum cfi_result result = evaluate(machine, step, value);

	if (result || last == DW_OP_stack_value || last == DW_OP_regx)
		return result;
	return load(machine->snapshot, value);
}

enum cfi_result cfi_apply(const struct cfi_rule *rule, const struct pmc_record_snapshot *snapshot,
			  struct registers *registers)
{
	struct registers callee = *registers;
	struct machine machine = { .snapshot = snapshot, .registers = &callee };
	enum cfi_result result = evaluate(&machine, rule->steps, &machine.cfa);

	if (result)
		return result;
	registers->at[PMC_REGISTER_SP] = machine.cfa;
	/*
	 * Only the return address must be found. A register whose slot has left the snapshot has
	 * been restored by an epilogue already.
	 */
	result = CFI_FAILED;
	for (const struct cfi_step *step = rule->steps + 1; step < rule->steps + rule->nr_steps;
	     step++) {
		uint64_t value;
		enum cfi_result found = restore(&machine, step, &value);

		if (!found)
			registers->at[step->number] = value;
		if (step->number == PMC_REGISTER_IP)
			result = found;
	}
	return result;
}
