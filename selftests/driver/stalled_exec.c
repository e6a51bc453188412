// SPDX-License-Identifier: GPL-2.0-only
/*
 * An exec can stall for any time while it holds the lock that guards its process's
 * credentials. Here it waits for an asynchronous fsync, which a FUSE server does not answer.
 * Linux 7.3 has dropped the lock by then.
 */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <linux/aio_abi.h>
#include <linux/fuse.h>

#include "../support/test.h"

/* ENOSYS, with which a FUSE server declines an operation. */
#define FUSE_NOT_IMPLEMENTED	38

#define STALLING_FILE	"/dev/stalling"
#define WAIT_SECONDS	30

struct request {
	struct fuse_in_header header;
	char body[FUSE_MIN_READ_BUFFER];
};

/* Returns the server's descriptor. The file system is one empty file. */
static int mount_stalling_file(void)
{
	char options[64];
	int server;

	if (access("/dev/fuse", F_OK))
		check(!system("modprobe -d \"$PMC_KERNEL_DIR\" fuse"));
	server = must(open("/dev/fuse", O_RDWR | O_CLOEXEC));
	use_private_dev();
	close(must(creat(STALLING_FILE, 0600)));
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0", server,
		 S_IFREG);
	must(mount("stalling", STALLING_FILE, "fuse", 0, options));
	return server;
}

static void serve_until_fsync(int server)
{
	struct request request;

	while (must(read(server, &request, sizeof(request))) &&
	       request.header.opcode != FUSE_FSYNC) {
		struct {
			struct fuse_out_header header;
			union {
				struct fuse_init_out init;
				struct fuse_open_out open;
			};
		} reply = { .header = { sizeof(reply.header), 0, request.header.unique } };

		if (request.header.opcode == FUSE_INIT) {
			reply.init.major = FUSE_KERNEL_VERSION;
			reply.init.minor = FUSE_KERNEL_MINOR_VERSION;
			reply.header.len += sizeof(reply.init);
		} else if (request.header.opcode == FUSE_OPEN) {
			reply.header.len += sizeof(reply.open);
		} else {
			reply.header.error = -FUSE_NOT_IMPLEMENTED;
		}
		must(write(server, &reply, reply.header.len));
	}
}

/* A child keeps the descriptor, so the counter's file outlasts the beginning of the exec. */
static void publish_and_exec(int server)
{
	struct iocb fsync = { .aio_lio_opcode = IOCB_CMD_FSYNC }, *requests[] = { &fsync };
	aio_context_t context = 0;

	close(server);
	declare(open_device(), "gc-runs", PMC_APP_SUM);
	if (!fork_child())
		pause();
	fsync.aio_fildes = must(open(STALLING_FILE, O_RDONLY));
	must(syscall(SYS_io_setup, 1, &context));
	must(syscall(SYS_io_submit, context, 1, requests));
	exec_loop(1);
}

static pid_t spawn_stalled_exec(int server)
{
	pid_t stalled = fork_child();

	if (!stalled)
		publish_and_exec(server);
	alarm(WAIT_SECONDS);
	serve_until_fsync(server);
	while (!try_read(PMC_SYSFS "apps/%d/gc-runs", stalled))
		usleep(1000);
	return stalled;
}

TEST(holds_up_neither_a_reader_nor_another_publisher)
{
	int server = mount_stalling_file();
	pid_t stalled = spawn_stalled_exec(server);
	int fd;

	EXPECT_EQ(ESRCH, try_read(PMC_SYSFS "apps/%d/gc-runs", stalled));
	fd = open_device();
	declare(fd, "gc-runs", PMC_APP_SUM);
	close(fd);

	EXPECT_STREQ("stalled_exec", read_text("/proc/%d/comm", stalled));
	close(server);
	reap(stalled);
}

TEST(an_attach_that_waits_for_it_does_not_hold_up_the_sets_files)
{
	int server = mount_stalling_file();
	pid_t stalled = spawn_stalled_exec(server), attacher;
	int set = on_self(open_set(named("waiting", KNOWN_CONFIG(0))));

	count_window(set, TURNS);
	attacher = fork_child();
	if (!attacher)
		_exit(try_attach(set, PMC_TARGET_THREAD, stalled, 0).error);
	wait_until(has_exited(attacher) ||
		   strstr(read_text("/proc/%d/stack", attacher), "pmc_access_begin"));

	EXPECT_EQ(WINDOW_INSTRUCTIONS(TURNS),
		  read_number(PMC_SYSFS "sets/waiting/counts/instructions"));
	kill_and_reap(attacher);
	close(server);
	reap(stalled);
}

TEST_HARNESS_MAIN
