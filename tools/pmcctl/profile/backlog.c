// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "profile/backlog.h"
#include "util/util.h"

static void make_room(struct backlog *backlog, size_t size)
{
	if (size <= backlog->room)
		return;
	backlog->room = 2 * size;
	backlog->batch = allocated(realloc(backlog->batch, backlog->room));
}

void backlog_add(struct backlog *backlog, const struct pmc_record *record)
{
	make_room(backlog, backlog->size + record->size);
	memcpy(backlog->batch + backlog->size, record, record->size);
	backlog->size += record->size;
}

/* /tmp is often in memory, and the file can grow by 32 MB a second for each thread. */
static const char *directory(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/var/tmp";
}

static int open_unlinked(void)
{
	char *path = format("%s/pmc-stacks-XXXXXX", directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

static bool write_batch(struct backlog *backlog)
{
	const struct iovec parts[] = {
		{ &backlog->size, sizeof(backlog->size) }, { backlog->batch, backlog->size },
	};

	if (!backlog->opened)
		backlog->fd = open_unlinked();
	backlog->opened = backlog->fd >= 0;
	if (!backlog->opened)
		return false;
	/* A short write sets no errno. */
	errno = ENOSPC;
	return writev(backlog->fd, parts, ARRAY_SIZE(parts)) ==
	       (ssize_t)(sizeof(backlog->size) + backlog->size);
}

void backlog_store(struct backlog *backlog)
{
	if (!backlog->size || backlog->full)
		return;
	backlog->full = !write_batch(backlog);
	if (backlog->full) {
		warnx("cannot keep stacks in %s: %m; %s", directory(),
		      "they are unwound while the program runs, unless TMPDIR names another place");
		return;
	}
	backlog->nr_stored++;
	backlog->size = 0;
}

static void read_back(const struct backlog *backlog, void *to, size_t size)
{
	errno = EIO;
	if (read(backlog->fd, to, size) != (ssize_t)size)
		fail(EXIT_TROUBLE, "cannot read the stacks back from %s: %m", directory());
}

bool backlog_fetch(struct backlog *backlog)
{
	if (backlog->nr_fetched == backlog->nr_stored) {
		if (backlog->opened)
			close(backlog->fd);
		free(backlog->batch);
		*backlog = (struct backlog){};
		return false;
	}
	if (!backlog->nr_fetched++)
		lseek(backlog->fd, 0, SEEK_SET);
	read_back(backlog, &backlog->size, sizeof(backlog->size));
	read_back(backlog, backlog->batch, backlog->size);
	return true;
}
