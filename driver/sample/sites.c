// SPDX-License-Identifier: GPL-2.0-only
/* Where each thread of a program keeps the bytecode that it is running, or its open region. */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/quota.h"
#include "core/refusal.h"
#include "sites.h"

/* Pays for the mm_struct that a word pins, and bounds the hash chains that the NMI walks. */
#define WORD_CHARGE	SZ_16K

struct pmc_site_word {
	struct hlist_node node;
	struct mm_struct *mm;
	u64 offset;
	enum pmc_word_kind kind;
	struct pmc_quota *quota;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(words, 10);
static DEFINE_MUTEX(words_mutex);

static bool is_taken(const struct pmc_site_word *wanted)
{
	const struct pmc_site_word *word;

	lockdep_assert_held(&words_mutex);

	hash_for_each_possible(words, word, node, (unsigned long)wanted->mm)
		if (word->mm == wanted->mm && word->kind == wanted->kind)
			return true;
	return false;
}

/* For the caller's address space. */
struct pmc_site_word *pmc_site_word_add(struct pmc_sites *request, enum pmc_word_kind kind)
{
	struct pmc_site_word *word;
	struct pmc_quota *quota;
	bool taken;

	if (request->flags)
		return ERR_PTR(-EINVAL);

	quota = pmc_quota_get(WORD_CHARGE);
	if (IS_ERR(quota))
		return ERR_CAST(quota);

	word = kzalloc(sizeof(*word), GFP_KERNEL_ACCOUNT);
	if (!word) {
		pmc_quota_put(quota, WORD_CHARGE);
		return ERR_PTR(-ENOMEM);
	}

	word->quota = quota;
	word->mm = current->mm;
	word->offset = request->offset;
	word->kind = kind;

	mutex_lock(&words_mutex);
	taken = is_taken(word);
	if (!taken)
		hash_add_rcu(words, &word->node, (unsigned long)word->mm);
	mutex_unlock(&words_mutex);

	if (taken) {
		pmc_quota_put(quota, WORD_CHARGE);
		kfree(word);
		return ERR_PTR(pmc_refuse(&request->refusal, PMC_REASON_ALREADY_ATTACHED, -EEXIST));
	}

	/* The table is keyed by the mm's address, which must not be reused for another process. */
	mmgrab(word->mm);
	return word;
}

void pmc_site_word_remove(struct pmc_site_word *word)
{
	mutex_lock(&words_mutex);
	hash_del_rcu(&word->node);
	mutex_unlock(&words_mutex);

	mmdrop(word->mm);
	pmc_quota_put(word->quota, WORD_CHARGE);
	kfree_rcu(word, rcu);
}

static noinline u64 read_word(const struct pmc_site_word *word)
{
	void __user *address = u64_to_user_ptr(current->thread.fsbase + word->offset);
	u64 value;

	return copy_from_user_nmi(&value, address, sizeof(value)) ? 0 : value;
}

/* In an NMI that has interrupted a user thread. */
struct pmc_position pmc_current_position(void)
{
	const struct mm_struct *mm = current->mm;
	struct pmc_position position = {};
	const struct pmc_site_word *word;

	hash_for_each_possible_rcu(words, word, node, (unsigned long)mm) {
		if (word->mm != mm)
			continue;
		if (word->kind == PMC_WORD_REGION)
			position.region = read_word(word);
		else
			position.site = read_word(word);
	}
	return position;
}
