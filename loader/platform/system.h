/* SPDX-License-Identifier: MIT */
/*
 * The headers in this folder are all that portable code knows of the operating system. linux/ and
 * windows/ each implement them, and the build takes one of the two.
 *
 * This one has the constants. linux/system.h says what each means.
 */
#pragma once

#ifdef _WIN32
#include "loader/platform/windows/system.h"
#else
#include "loader/platform/linux/system.h"
#endif
