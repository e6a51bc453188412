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

static int call_and_reply(const struct pmc_request_type *type, struct pmc_file *file,
			  union pmc_request *request, void __user *arg)
{
	size_t size = min_t(size_t, type->size, request->size);
	int err;

	/* Find out whether the output can be written while nothing has changed yet. */
	if (copy_to_user(arg, request, size))
		return -EFAULT;

	err = type->serve(file, request);
	return type->has_output && copy_to_user(arg, request, size) ? -EFAULT : err;
}

int pmc_request_serve(const struct pmc_request_type *type, struct pmc_file *file,
		      void __user *arg)
{
	struct pmc_refusal *refusal = NULL;
	union pmc_request request;
	u32 user_size;
	int err;

	err = pmc_get_user_size(&user_size, arg, type->min_size);
	if (err)
		return err;

	err = copy_struct_from_user(&request, type->size, arg, user_size);
	/* Another thread may have changed the size since it was checked. */
	request.size = user_size;
	if (type->refusal) {
		refusal = (void *)&request + type->refusal;
		*refusal = (struct pmc_refusal) { .event = -1 };
	}

	if (!err)
		err = call_and_reply(type, file, &request, arg);
	if (!err || !refusal)
		return err;

	refusal->reason = refusal->reason ?: usual_reason(err);
	pmc_stat_inc(PMC_STAT_REFUSALS);
	return copy_to_user(arg + type->refusal, refusal, sizeof(*refusal)) ? -EFAULT : err;
}
