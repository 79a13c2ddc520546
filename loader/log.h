/* SPDX-License-Identifier: MIT */
/* Lines on stderr, as far as NVJL_LOG asks for them. */
#pragma once

#include "util.h"

enum nj_log_level {
	NJ_LOG_OFF,
	NJ_LOG_NOTICE, /* the default; only a drop-in without a library uses it */
	NJ_LOG_INFO,
	NJ_LOG_DEBUG,
};

enum nj_log_level nj_log_level(void);
void nj_log(enum nj_log_level level, const char *format, ...) NJ_PRINTF(2, 3);
