/* SPDX-License-Identifier: MIT */
/* The dynamic loader's cache of library paths. */
#pragma once

#include "loader/base/path.h"

/* Calls @fn with the path of each library in /etc/ld.so.cache whose name has this @start. */
void nj_ldcache_each(const char *start, nj_path_fn *fn, void *context);

/* The same, for a cache in memory. */
void nj_ldcache_parse(const unsigned char *data, size_t size, const char *start, nj_path_fn *fn,
		      void *context);
