/* SPDX-License-Identifier: MIT */
/* Where the worker's program is. */
#pragma once

#include "loader/base/path.h"
#include "loader/base/text.h"

/* NVJL_WORKER, else the one that came with this copy of nvjl. On failure, @problem says why. */
bool nj_worker_locate(char *path, struct nj_text *problem);
