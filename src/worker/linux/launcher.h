/* SPDX-License-Identifier: MIT */
/* Starts a library's supervisor when there is none, and asks it for workers. */
#pragma once

#include "worker/channel.h"

/* Has a worker started on the sockets @fds. Returns as nj_channel_open(). */
const char *nj_launcher_ask(struct nj_launcher *launcher, const struct nj_launch *launch,
			    const int *fds);
