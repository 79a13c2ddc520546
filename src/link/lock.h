/* SPDX-License-Identifier: MIT */
/* After some failures, NVIDIA's library keeps a lock that then blocks every other thread. */
#pragma once

#include "link/state.h"

/* Records that the call which just failed in this thread left the library's lock held. */
void nj_job_suspect_lock(struct nj_job *job);
