/* SPDX-License-Identifier: MIT */
/* The dynamic loader's cache of library paths. */
#pragma once

#include "path.h"

/* Calls @fn with the path of each nvJitLink that /etc/ld.so.cache lists. */
void nj_ldcache_each(nj_path_fn *fn, void *context);

/* The same, for a cache in memory. */
void nj_ldcache_parse(const unsigned char *data, size_t size, nj_path_fn *fn, void *context);
