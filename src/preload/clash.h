/* SPDX-License-Identifier: MIT */
/*
 * Libraries that cannot start beside an audit module, whatever that module does.
 *
 * With one, glibc lays out thread-local storage before it has seen the program's libraries. One
 * that needs much of it at a fixed offset is then refused. An allocator that looks its own up
 * instead is called by that lookup, and recurses until the stack ends.
 */
#pragma once

#include <stdbool.h>

/* By its name alone: jemalloc, and the runtimes of ThreadSanitizer and LeakSanitizer. */
bool nj_clashes_by_name(const char *path);

/* By reading the file. */
bool nj_clashes_by_size(const char *path);
