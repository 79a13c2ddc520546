/* SPDX-License-Identifier: MIT */
/*
 * The caller's end of a connection to a worker process: all that workers need of the operating
 * system. It installs no signal handler, starts no thread, and leaves the caller no child to reap.
 */
#pragma once

#include "loader/base/text.h"
#include "worker/protocol.h"

/* The worker's main(). Its arguments are its own name, NJ_WORKER_FLAG and a library's path. */
typedef int nj_worker_main_fn(char **argv);

struct nj_launch {
	const char *library;
	const char *program;	 /* the worker's file */
	nj_worker_main_fn *main; /* or NULL; if set, this program is its own worker */
};

/* A descriptor or a handle, with what shows that the program has not closed and reused it. */
struct nj_descriptor {
	intptr_t value;
	uint64_t identity; /* 0 while it is not open */
};

/* What starts the workers for one library. Zero-initialise it. */
struct nj_launcher {
	struct nj_descriptor control;
	long process;
};

struct nj_channel {
	struct nj_stream stream; /* reading and writing also collect what the worker prints */
	double deadline;	 /* by nj_now(); after it they give NJ_IO_LATE. 0 for none */
	struct nj_text printed;
	struct nj_descriptor descriptors[3]; /* the system's business */
};

/* A worker may print without end. What comes after this much of one call is dropped. */
#define NJ_MAX_PRINTED (4U << 20)

/*
 * Starts a worker, which greets when it is ready. Returns NULL, or why it cannot.
 * One thread at a time may use a launcher.
 */
const char *nj_channel_open(struct nj_channel *channel, struct nj_launcher *launcher,
			    const struct nj_launch *launch);

/* After NJ_IO_CLOSED, appends "was killed by signal 11 (Segmentation fault)" or the like. */
void nj_channel_fate(struct nj_channel *channel, struct nj_text *out);

/* Ends the worker, whatever it is doing, and does not wait for that. */
void nj_channel_close(struct nj_channel *channel);
