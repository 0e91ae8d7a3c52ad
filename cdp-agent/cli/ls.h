#pragma once

#include <glib.h>

/* Prints a tree from tally_hosts(), with a line for each host. */
void ls_print_table(GTree *hosts);
