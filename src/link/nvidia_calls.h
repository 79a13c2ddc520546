/* SPDX-License-Identifier: MIT */
/*
 * A job's steps as NVIDIA's API spells them: by a handle, and with two calls for each output. The
 * drop-in and the stand-in header put NVIDIA's names on these, and on Create and Destroy in job.h.
 */
#pragma once

#include "link/job.h"

int nj_nvidia_add_data(enum nj_results results, void *handle, int type, const void *data,
		       size_t size, const char *name);
int nj_nvidia_add_file(enum nj_results results, void *handle, int type, const char *path);
int nj_nvidia_complete(enum nj_results results, void *handle);

int nj_nvidia_version(const struct nj_settings *settings, unsigned *major, unsigned *minor);

/* The first call gives @size, and the second @buffer. */
int nj_nvidia_read_output(enum nj_results results, void *handle, enum nj_output output,
			  size_t *size, void *buffer);
int nj_nvidia_read_log(enum nj_results results, void *handle, enum nj_log log, size_t *size,
		       char *buffer);
