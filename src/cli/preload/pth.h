/* SPDX-License-Identifier: MIT */
/* The .pth file through which "nvjl enable" acts each time that an environment's Python starts. */
#pragma once

#include "cli/cli.h"
#include "environment/environment.h"

#define PTH_NAME "nvjl-enable.pth"

/* The file's content. The caller frees it. */
char *pth_text(const struct strings *preload, const char *library);

/* Adds the files that the environment's .pth file would load today; none if there is none. */
void pth_read(const struct environment *env, struct strings *preload);
