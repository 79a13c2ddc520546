/* SPDX-License-Identifier: MIT */
/* What the operating system says of names, time, threads and processors. */
#pragma once

/* The name of the worker's file. */
extern const char nj_worker_name[];

/* Seconds, on a clock that never jumps. */
double nj_now(void);

/* Lets other threads run for a moment. */
void nj_pause(void);

/* No other living thread has this number, in this process or in a forked one. Never 0. */
long nj_thread_id(void);

unsigned nj_processor_count(void);
