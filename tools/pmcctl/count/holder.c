// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "count/holder.h"
#include "util/util.h"

#define BACKLOG 8

/* An abstract address leaves nothing behind when the holder is killed. */
static int open_socket(const char *name, bool listening)
{
	int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (descriptor < 0)
		return -1;
	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "pmcctl/%s", name);
	if (listening ? bind(descriptor, &address, sizeof(address)) || listen(descriptor, BACKLOG) :
			connect(descriptor, &address, sizeof(address))) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}

int holder_listen(const char *name)
{
	return open_socket(name, true);
}

int holder_connect(const char *name)
{
	return open_socket(name, false);
}

struct ucred holder_peer(int socket)
{
	struct ucred peer = { -1, -1, -1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

bool holder_send(int socket, const char *text)
{
	ssize_t size = strlen(text) + 1;

	return send(socket, text, size, MSG_NOSIGNAL) == size;
}

/* The two ends take turns, so the stream cannot read ahead into a later text. */
char *holder_receive(int socket)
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
