// SPDX-License-Identifier: GPL-2.0-only
/* kexec IMAGE INITRAMFS ARGUMENTS: start that kernel at once. */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: kexec IMAGE INITRAMFS ARGUMENTS");
	if (!syscall(SYS_kexec_file_load, open(argv[1], O_RDONLY), open(argv[2], O_RDONLY),
		     strlen(argv[3]) + 1, argv[3], 0UL))
		reboot(RB_KEXEC);
	err(1, "%s", argv[1]);
}
