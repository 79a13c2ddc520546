/* SPDX-License-Identifier: MIT */
/* The programs and libraries that use nvJitLink, found by reading them. */
#pragma once

#include "environment/environment.h"
#include "loader/search.h"

enum client_way {
	CLIENT_NEEDS,	   /* by DT_NEEDED, so it cannot load without it */
	CLIENT_OPENS,	   /* by dlopen() of the SONAME, for some features */
	CLIENT_OPENS_BARE, /* the same, of libnvJitLink.so */
	CLIENT_BINDINGS,   /* cuda-bindings, through cuda-pathfinder */
};

struct client {
	char *path;
	char name[64]; /* its SONAME, or "" */
	char *run_path;
	bool has_runpath; /* as opposed to an RPATH, or none */
	enum client_way way;
	unsigned major;
	unsigned needs;	    /* the highest suffix that it calls, or 0 */
	uint32_t functions; /* those that it calls */
	bool plain_names;   /* it calls some by their plain names */
};

struct clients {
	struct client *items;
	size_t count;
	unsigned nvrtc[NJ_LAST_MAJOR + 1]; /* the newest NVRTC seen of each major */
};

/* Adds @path if it is a client. */
void clients_add_file(struct clients *clients, const char *path);

/* Adds every client in an environment. */
void clients_add_environment(struct clients *clients, const struct environment *env);

/* The majors that they use, as a set of bits. */
unsigned clients_majors(const struct clients *clients);

void clients_free(struct clients *clients);

const char *client_name(const struct client *client);

/* The whole search that a drop-in would make for @client in @program. Either may be NULL. */
void client_search(struct nj_search *search, const struct client *client, const char *program,
		   unsigned major);
