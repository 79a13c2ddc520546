/* SPDX-License-Identifier: MIT */
/*
 * The only lines that nvjl prints unasked, each once in a process. They are for callers that were
 * written for NVIDIA's library: Python's bindings, for one, never show the log of a failed Create.
 */
#pragma once

#include "link/state.h"

/* That a search for @request found nothing. */
NJ_COLD void nj_notice_no_library(const struct nj_request *request);

/* After a failed step: that the job has no library, or one that is too old for it. */
NJ_COLD void nj_notice_failure(const struct nj_job *job);
