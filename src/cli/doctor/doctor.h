/* SPDX-License-Identifier: MIT */
/* The doctor works in steps: resolve.c, check.c with fix.c, then report.c. */
#pragma once

#include "cli/cli.h"
#include "environment/clients.h"

/* What one client gets. */
struct binding {
	const struct client *client; /* NULL if there is none: this is then nvjl's own choice */
	const struct client *cause;  /* the client, or a needier one that it loads */
	unsigned major;

	char *path; /* NULL if it finds none */
	char *rule;
	struct nj_identity identity;

	/* The library that does the work: that file, or the one behind a drop-in; or NULL. */
	char *real;
	struct nj_identity real_identity;

	/* What a drop-in would choose for it, or NULL. */
	char *best;
	struct nj_identity best_identity;
};

struct doctor {
	const char *target;
	char program[PATH_MAX]; /* the ELF file or Python that loads the clients, or "" */
	bool is_environment;
	struct environment env;
	struct strings enabled; /* what "nvjl enable" has its Python load */

	struct clients clients;
	struct binding *bindings;
	size_t binding_count;
	unsigned driver; /* its release, or 0 */

	struct strings problems;
	struct strings fixes; /* one for each problem */
	struct strings notes;
	struct strings trials;
};

/* False, with the reason printed, if the target cannot be examined. */
bool doctor_resolve(struct doctor *doctor);

void doctor_check(struct doctor *doctor);

enum ailment {
	AILMENT_SYMBOLS, /* the client would load with a drop-in in front */
	AILMENT_TOO_OLD, /* only a newer library helps */
	AILMENT_BROKEN,	 /* the file that it gets cannot be used */
};

/* A shell command after which @binding gets a sound library of at least @needs. */
char *doctor_fix(const struct doctor *doctor, const struct binding *binding, enum ailment ailment,
		 unsigned needs);

/* A shell command for a library whose output the driver cannot run. */
char *doctor_fix_driver(const struct doctor *doctor, const struct binding *binding);

void doctor_print(const struct doctor *doctor);
void doctor_print_json(const struct doctor *doctor);
