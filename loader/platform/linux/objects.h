/* SPDX-License-Identifier: MIT */
/* The loaded objects, walked in a way that is safe when another thread forks. */
#pragma once

#include <link.h>

/* As dl_iterate_phdr(). */
int nj_objects_each(int (*fn)(struct dl_phdr_info *info, size_t size, void *context),
		    void *context);
