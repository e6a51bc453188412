// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "count/daemon.h"
#include "util/util.h"

#define BACKLOG 8

/* The address is abstract, so that a daemon that is killed leaves no socket file. */
static int open_socket(const char *name, bool listening)
{
	int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;

	if (descriptor < 0)
		return -1;
	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "pmcctl/%s", name);
	if (listening ? bind(descriptor, generic, sizeof(address)) || listen(descriptor, BACKLOG) :
			connect(descriptor, generic, sizeof(address))) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}

int daemon_listen(const char *name)
{
	return open_socket(name, true);
}

int daemon_connect(const char *name)
{
	return open_socket(name, false);
}

struct ucred daemon_peer(int socket)
{
	struct ucred peer = { -1, -1, -1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

bool daemon_send(int socket, const char *text)
{
	ssize_t size = strlen(text) + 1;

	return send(socket, text, size, MSG_NOSIGNAL) == size;
}

/* stdio's buffering is safe here: each end waits for a reply before it sends its next message. */
char *daemon_receive(int socket)
{
	FILE *stream = allocated(fdopen(dup(socket), "r"));
	char *text = NULL;
	ssize_t size = getdelim(&text, &(size_t){ 0 }, '\0', stream);

	fclose(stream);
	if (size > 0 && !text[size - 1])
		return text;
	free(text);
	return NULL;
}
