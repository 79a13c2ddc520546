/* SPDX-License-Identifier: MIT */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "loader/base/basics.h"

#include <cmocka.h>

/* The same numbers on every run. */
static inline uint32_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(state >> 33);
}
