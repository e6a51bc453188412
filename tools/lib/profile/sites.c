// SPDX-License-Identifier: MIT
/* A runtime's part in a profile: each thread's site, and the spool of names and records. */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../device.h"
#include "../error.h"
#include "../process.h"
#include "record.h"
#include "sites.h"

__per_thread volatile uint64_t pmc_site;

/* These are guarded by the process lock. */
static struct tracked_fd sites = { .fd = -1 }, spool = { .fd = -1 };
static bool sites_enabled;
static size_t spooled;

/* The driver finds every thread's pmc_site at one offset, which holds only in static TLS. */
static bool site_is_static = true;

#ifndef __GLIBC__
static int any_dlopen(struct dl_phdr_info *info, size_t size __always_unused,
		      void *data __always_unused)
{
	return info->dlpi_adds != 0;
}

/* musl gives static TLS only to the objects that it loads before the first dlopen(). */
static void __attribute__((__constructor__)) note_how_loaded(void)
{
	site_is_static = !dl_iterate_phdr(any_dlopen, NULL);
}
#endif

/* gcc has __builtin_thread_pointer() on x86 only from version 11. */
static uintptr_t thread_pointer(void)
{
	uintptr_t pointer;

	asm("mov %%fs:0, %0" : "=r" (pointer));
	return pointer;
}

int pmc__register_word(struct tracked_fd *device, volatile uint64_t *word, unsigned int command)
{
	struct pmc_sites request = {
		.size = sizeof(request),
		.offset = (uintptr_t)word - thread_pointer(),
	};

	if (!site_is_static)
		return pmc__fail(ENOTSUP, PMC_REASON_SYSTEM,
				 "cannot publish sites after dlopen() on musl; link the program with libpmc");
	if (pmc__reopen_device(device))
		return -1;
	if (ioctl(device->fd, command, &request)) {
		pmc__refused(&request.refusal, &(struct request){ .action = "publish sites" });
		pmc__close_tracked(device);
		return -1;
	}
	return 0;
}

static int register_sites(void)
{
	if (pmc__register_word(&sites, &pmc_site, PMC_IOC_SITES))
		return -1;
	sites_enabled = true;
	return 0;
}

static int make_spool(void)
{
	int fd = memfd_create(PMC_SPOOL_NAME, MFD_CLOEXEC);

	if (fd < 0)
		return -1;
	if (!fcntl(fd, F_SETFL, O_APPEND) &&
	    write(fd, &pmc__file_header, sizeof(pmc__file_header)) == sizeof(pmc__file_header))
		return fd;
	pmc__close(fd);
	return -1;
}

static int open_spool(void)
{
	const char *given = secure_getenv(PMC_SPOOL_VARIABLE);
	int fd = given ? pmc__open_link(given, PMC_SPOOL_LINK, O_WRONLY | O_APPEND) : -1;

	if (fd < 0)
		fd = make_spool();
	if (fd < 0)
		return pmc__fail_system("make a spool for the runtime's records");
	pmc__track_fd(&spool, fd);
	return 0;
}

/* One write, since other processes may append to the same spool. */
static int append(const struct pmc_record *record)
{
	struct pmc_record head = *record;
	struct iovec parts[] = {
		{ &head, sizeof(head) },
		{ (void *)(record + 1), record->size - sizeof(head) },
	};

	if (spooled + record->size > PMC_MAX_SPOOL_SIZE)
		return pmc__fail(ENOSPC, PMC_REASON_LIMIT,
				 "a process may add %d MiB of names and records; add totals less often",
				 PMC_MAX_SPOOL_SIZE >> 20);
	if (!pmc__fd_is_ours(&spool) && open_spool())
		return -1;
	head.time = pmc__record_time();
	head.pid = getpid();
	errno = ENOSPC;		/* for a short write, which sets no errno */
	if (writev(spool.fd, parts, ARRAY_SIZE(parts)) != record->size)
		return pmc__fail_system("spool the runtime's record");
	spooled += record->size;
	return 0;
}

static void renew_in_child(pid_t parent)
{
	struct pmc_record_fork record = {
		.head = { .tag = PMC_TAG_FORK, .size = sizeof(record) },
		.parent = parent,
	};

	if (sites_enabled)
		register_sites();
	/* A profiler that attaches later needs this to apply the parent's names to the child. */
	if (pmc__fd_is_ours(&spool))
		append(&record.head);
}

static struct fork_handler fork_handler = { .in_child = renew_in_child };

int pmc_sites_enable(void)
{
	int result;

	if (pmc__lock_process(&fork_handler))
		return -1;
	result = pmc__fd_is_ours(&sites) ? 0 : register_sites();
	pmc__unlock_process();
	return result;
}

static bool is_for_runtimes(unsigned int tag)
{
	return (tag >= PMC_TAG_METHOD && tag <= PMC_TAG_REGION_NAME) || tag == PMC_TAG_SYMBOL ||
	       tag >= PMC_TAG_FIRST_PRIVATE;
}

int pmc_site_record(const struct pmc_record *record)
{
	int result;

	if (!is_for_runtimes(record->tag))
		return misuse("a runtime cannot add a record with tag %u", record->tag);
	if (pmc__record_check(record) || pmc__lock_process(&fork_handler))
		return -1;
	result = append(record);
	pmc__unlock_process();
	return result;
}

int pmc__add_name(const struct pmc_record *record, const char *name)
{
	union record_buffer *buffer = malloc(sizeof(*buffer));
	int result;

	if (!buffer)
		return no_memory();
	result = pmc__record_with_text(buffer, record, name) ?: pmc_site_record(&buffer->record);
	free(buffer);
	return result;
}

int pmc_name_method(uint32_t method, const char *name)
{
	struct pmc_record head = pmc_site_head(PMC_TAG_METHOD, 0, method, 0);

	return method ? pmc__add_name(&head, name) : misuse("methods are numbered from 1");
}

int pmc_name_type(uint64_t type, const char *name)
{
	struct pmc_record_type record = { .head.tag = PMC_TAG_TYPE, .type = type };

	return pmc__add_name(&record.head, name);
}
