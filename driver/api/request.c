// SPDX-License-Identifier: GPL-2.0-only
/* Carries an ioctl's struct in and out, and sees that each refusal has a reason. */
#include "request.h"
#include "core/stats.h"
#include "usercopy.h"

static u32 usual_reason(int err)
{
	switch (err) {
	case -EINVAL:
	case -E2BIG:
	case -EFAULT:
		return PMC_REASON_MALFORMED;
	case -ESRCH:
	case -ENODEV:
		return PMC_REASON_NO_SUCH_TARGET;
	case -EACCES:
		return PMC_REASON_TASK_DENIED;
	case -EDQUOT:
		return PMC_REASON_QUOTA;
	case -ENOMEM:
		return PMC_REASON_NO_MEMORY;
	default:
		return PMC_REASON_NONE;
	}
}

static int check_excess(const void __user *arg, size_t ours, size_t theirs)
{
	int zeroed = ours == theirs ? 1 : check_zeroed_user(arg + ours, theirs - ours);

	return zeroed > 0 ? 0 : zeroed ?: -E2BIG;
}

int pmc_request_serve(const struct pmc_request_type *type, struct pmc_file *file,
		      void __user *arg)
{
	struct pmc_refusal *refusal = NULL;
	union pmc_request request;
	int err;

	if (get_user(request.size, (u32 __user *)arg))
		return -EFAULT;
	err = pmc_check_size(request.size, type->size);
	if (err)
		return err;
	if (copy_from_user((void *)&request + sizeof(u32), arg + sizeof(u32),
			   type->size - sizeof(u32)))
		return -EFAULT;

	if (type->refusal) {
		refusal = (void *)&request + type->refusal;
		*refusal = (struct pmc_refusal) { .event = -1 };
	}

	/* Find out now if the answer cannot be written, while nothing has changed. */
	if (copy_to_user(arg, &request, type->size))
		return -EFAULT;

	err = check_excess(arg, type->size, request.size) ?: type->serve(file, &request);
	if (!err && !type->answers)
		return 0;

	if (err && refusal) {
		refusal->reason = refusal->reason ?: usual_reason(err);
		pmc_stat_inc(PMC_STAT_REFUSALS);
	}
	return copy_to_user(arg, &request, type->size) ? -EFAULT : err;
}
