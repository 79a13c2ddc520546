/* SPDX-License-Identifier: MIT */
/* The doctor's view of what "nvjl enable" wrote. */
#pragma once

#include "cli/preload/enabled.h"

#define PTH_NAME ENABLED_PTH

static inline void pth_read(const struct environment *env, struct strings *preload)
{
	struct enabled enabled;

	enabled_read(&enabled, env);
	for (size_t i = 0; i < enabled.preload.count; i++)
		strings_add(preload, "%s", enabled.preload.items[i]);
	enabled_free(&enabled);
}
