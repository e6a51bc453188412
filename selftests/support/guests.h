/* SPDX-License-Identifier: GPL-2.0-only */
/* A KVM guest that runs a known loop. Only the AMD profiles can host one. */
#ifndef PMC_SUPPORT_GUESTS_H
#define PMC_SUPPORT_GUESTS_H

#include <stdint.h>

#include "set.h"

#define USER_RING	3

/* Instructions in each turn of the guest's loop, which has one branch. */
#define TURN_LENGTH	3

/* The guest's memory, from its address 0. */
struct guest {
	uint8_t code[PAGE_BYTES];
	uint32_t turns_per_exit;	/* 0 for 2^32 */
	uint32_t turns;
};

/* Load KVM if need be, and open it for the caller and its children. */
void open_kvm(void);

/* Returns the descriptor of a vCPU that will run @guest in 32-bit protected mode, in @ring. */
int create_vcpu(struct guest *guest, int ring);

uint32_t guest_turns(const struct guest *guest);

#endif /* PMC_SUPPORT_GUESTS_H */
