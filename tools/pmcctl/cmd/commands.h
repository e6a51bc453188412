/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each command gets its own name as argv[0], and returns pmcctl's exit status. */
#ifndef PMCCTL_COMMANDS_H
#define PMCCTL_COMMANDS_H

int calibrate_main(int argc, char **argv);
int check_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int info_main(int argc, char **argv);
int list_main(int argc, char **argv);
int show_main(int argc, char **argv);
int start_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int stop_main(int argc, char **argv);

#endif
