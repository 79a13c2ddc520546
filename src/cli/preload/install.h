/* SPDX-License-Identifier: MIT */
/* This installation of nvjl, wherever it has been moved to. */
#pragma once

#include "cli/cli.h"

/* Adds the files that put @major in front: its drop-in, and its alias if it has one. */
bool install_dropin(unsigned major, struct strings *files);

/*
 * The same files as a value for LD_PRELOAD. That cannot hold a space or a colon, so such a path is
 * reached through a link in a private directory. NULL, with the reason printed, on failure.
 */
char *install_preload(unsigned major);
