/* SPDX-License-Identifier: MIT */
/*
 * Find, identify, choose and open, as one step.
 *
 * No lock is taken: a caller in a constructor holds the dynamic loader's, and would deadlock with
 * any of ours. Racing threads each search, and the first to publish wins.
 */
#pragma once

#include "loader/open.h"
#include "loader/search.h"

/*
 * The library for a request, remembered for its major. On failure, @report gets lines that say
 * where the search looked, what it set aside and what to do; the next call searches again.
 */
const struct nj_library *nj_load(const struct nj_request *request, struct nj_text *report);

/* One file, whatever the environment says. */
const struct nj_library *nj_load_path(const char *path, struct nj_text *report);

/* report.c: the lines that explain a search without a result. */
void nj_report_search(const struct nj_search *search, struct nj_text *report);

/* report.c: the argument for pip or conda that asks for @release or a later one of its major. */
void nj_report_package(struct nj_text *out, unsigned release, bool conda);

/* report.c: "pip install ..." or "conda install ...", whichever manages @path (may be NULL). */
void nj_report_install(struct nj_text *out, unsigned release, const char *path);
