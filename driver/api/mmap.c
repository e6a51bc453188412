// SPDX-License-Identifier: GPL-2.0-only
/*
 * The mappings of /dev/pmc. Each holds the descriptor open, so its pages last
 * as long as it does.
 */
#include <linux/vmalloc.h>

#include "api.h"
#include "compat.h"
#include "core/page.h"
#include "hooks/rdpmc.h"
#include "sample/sampler.h"

/* mmap() inserts the page, so this runs only after madvise() has dropped it. */
static vm_fault_t fault_page(struct vm_fault *fault)
{
	fault->page = virt_to_page(fault->vma->vm_private_data);
	get_page(fault->page);
	return 0;
}

static vm_fault_t fault_ring(struct vm_fault *fault)
{
	pgoff_t page = fault->pgoff - (PMC_MMAP_RINGS >> PAGE_SHIFT);

	fault->page = pmc_sampler_page(fault->vma->vm_private_data, page << PAGE_SHIFT);
	if (!fault->page)
		return VM_FAULT_SIGBUS;

	get_page(fault->page);
	return 0;
}

static struct pmc_set *mapped_set(const struct vm_area_struct *vma)
{
	return pmc_file_set(vma->vm_file->private_data);
}

static void get_grant(struct vm_area_struct *vma)
{
	atomic_inc(&mapped_set(vma)->page.mappings);
	pmc_rdpmc_grant(vma->vm_mm);
}

static void put_grant(struct vm_area_struct *vma)
{
	atomic_dec(&mapped_set(vma)->page.mappings);
	pmc_rdpmc_revoke(vma->vm_mm);
}

static const struct vm_operations_struct granting_page_ops = {
	.open = get_grant,
	.close = put_grant,
	.fault = fault_page,
};

static const struct vm_operations_struct page_ops = {
	.fault = fault_page,
};

static const struct vm_operations_struct rings_ops = {
	.fault = fault_ring,
};

static int insert_page(struct vm_area_struct *vma, void *page,
		       const struct vm_operations_struct *ops)
{
	int err;

	if (vma_pages(vma) != 1)
		return -EINVAL;

	err = vm_insert_page(vma, vma->vm_start, virt_to_page(page));
	if (!err) {
		vma->vm_private_data = page;
		vma->vm_ops = ops;
	}
	return err;
}

static int map_set_page(struct pmc_set *set, struct vm_area_struct *vma)
{
	void *page;
	int err;

	if (!set)
		return -EBADFD;
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	if (!pmc_rdpmc_may_grant(vma->vm_mm))
		return -ENOMEM;

	page = pmc_page_get(set);
	if (IS_ERR(page))
		return PTR_ERR(page);

	vm_flags_clear(vma, VM_MAYWRITE);
	/* rdpmc can read perf's counters too, so grant it only if the page can ever list events. */
	if (!set->plain)
		return insert_page(vma, page, &page_ops);

	err = insert_page(vma, page, &granting_page_ops);
	if (!err)
		get_grant(vma);
	return err;
}

static int map_app_page(struct pmc_publisher *publisher, struct vm_area_struct *vma)
{
	if (!publisher)
		return -EBADFD;
	if (!pmc_publisher_is_caller(publisher))
		return -EACCES;
	if (vma->vm_pgoff == PMC_MMAP_APP >> PAGE_SHIFT)
		return insert_page(vma, publisher->values, &page_ops);

	vm_flags_clear(vma, VM_DONTCOPY);
	return insert_page(vma, publisher->loss, &page_ops);
}

static int map_rings(struct pmc_set *set, struct vm_area_struct *vma)
{
	struct pmc_sampler *sampler = set ? pmc_set_sampler(set) : NULL;

	if (!sampler)
		return -EBADFD;
	if (vma->vm_end - vma->vm_start != sampler->rings_size)
		return -EINVAL;

	vma->vm_private_data = sampler;
	vma->vm_ops = &rings_ops;
	return 0;
}

int pmc_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct pmc_file *file = filp->private_data;

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;

	/* VM_IO keeps madvise() from undoing VM_DONTCOPY. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_IO);

	switch (vma->vm_pgoff) {
	case PMC_MMAP_PAGE >> PAGE_SHIFT:
		return map_set_page(pmc_file_set(file), vma);
	case PMC_MMAP_APP >> PAGE_SHIFT:
	case PMC_MMAP_APP_LOSS >> PAGE_SHIFT:
		return map_app_page(pmc_file_publisher(file), vma);
	case PMC_MMAP_RINGS >> PAGE_SHIFT:
		return map_rings(pmc_file_set(file), vma);
	default:
		return -EINVAL;
	}
}
