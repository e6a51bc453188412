// SPDX-License-Identifier: GPL-2.0-only
/* Where each thread of a language runtime keeps the bytecode that it is running. */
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
	struct pmc_quota *quota;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(words, 10);
static DEFINE_MUTEX(words_mutex);

/* Under RCU, or in an NMI. */
static const struct pmc_site_word *find_word(const struct mm_struct *mm)
{
	const struct pmc_site_word *word;

	hash_for_each_possible_rcu(words, word, node, (unsigned long)mm,
				   lockdep_is_held(&words_mutex))
		if (word->mm == mm)
			return word;
	return NULL;
}

/* For the caller's address space. */
struct pmc_site_word *pmc_site_word_add(struct pmc_sites *request)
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

	mutex_lock(&words_mutex);
	taken = find_word(word->mm);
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

/* In an NMI that has interrupted a user thread. */
u64 pmc_current_site(void)
{
	const struct pmc_site_word *word = find_word(current->mm);
	void __user *address;
	u64 site;

	if (!word)
		return 0;

	address = u64_to_user_ptr(current->thread.fsbase + word->offset);
	return copy_from_user_nmi(&site, address, sizeof(site)) ? 0 : site;
}
