/* SPDX-License-Identifier: MIT */
/* What the user reads when there is no library, or not the right one. */
#include "loader/base/path.h"
#include "loader/loader.h"
#include "loader/platform/env.h"
#include "loader/wheels.h"

void nj_report_package(struct nj_text *out, unsigned release, bool conda)
{
	unsigned major = NJ_MAJOR(release);
	const char *name = conda ? "libnvjitlink" : nj_wheel_name(major);

	nj_text_printf(out, NJ_SHELL_QUOTE "%s>=%u.%u", name, NJ_DOTTED(release));
	if (!strstr(name, "-cu"))
		nj_text_printf(out, ",<%u", major + 1);
	nj_text_puts(out, NJ_SHELL_QUOTE);
}

static bool managed_by_conda(const char *path)
{
	char dir[PATH_MAX];

	if (!path)
		return nj_getenv("CONDA_PREFIX") && !nj_getenv("VIRTUAL_ENV");
	if (!nj_path_format(dir, "%s", path) || nj_path_site(dir))
		return false;
	while (nj_path_up(dir)) {
		if (nj_path_has(dir, "conda-meta"))
			return true;
	}
	return false;
}

void nj_report_install(struct nj_text *out, unsigned release, const char *path)
{
	bool conda = managed_by_conda(path);

	nj_text_puts(out, conda ? "conda install -c conda-forge " : "pip install ");
	nj_report_package(out, release, conda);
}

static void report_candidates(const struct nj_search *search, struct nj_text *report)
{
	for (size_t i = 0; i < search->count; i++) {
		const struct nj_candidate *candidate = &search->candidates[i];
		const struct nj_identity *identity = &candidate->identity;

		if (identity->verdict == NJ_DUPLICATE)
			continue;
		nj_text_printf(report, "nvjl: set aside %s (%s): ", candidate->path,
			       candidate->origin);
		if (identity->verdict == NJ_USABLE)
			nj_text_printf(report, "version %s is of another major.\n",
				       nj_version_format(identity->version).text);
		else
			nj_text_printf(report, "%s.\n", identity->reason);
	}
}

static void report_fix(const struct nj_search *search, struct nj_text *report)
{
	const struct nj_request *request = &search->request;

	if (search->started && search->reached == NJ_TIER_NAMED)
		nj_text_printf(report, "nvjl: %s replaces the search: correct it, or unset it.\n",
			       search->origin);

	for (unsigned major = NJ_FIRST_MAJOR; major <= NJ_LAST_MAJOR; major++) {
		if (request->major && request->major != major)
			continue;
		nj_text_printf(report, "nvjl: to install one for CUDA %u: ", major);
		nj_report_install(report,
				  request->built_for ? request->built_for : NJ_RELEASE(major, 0),
				  NULL);
		nj_text_puts(report, "\n");
	}
}

void nj_report_search(const struct nj_search *search, struct nj_text *report)
{
	if (search->out_of_memory) {
		nj_text_puts(report, "nvjl: out of memory while searching for nvJitLink.\n");
		return;
	}
	if (search->bad_range) {
		nj_text_printf(
			report,
			"nvjl: NVJL_VERSION='%s' is malformed: write 12.8, <12.8 or >=12.4,<12.9.\n",
			search->range);
		return;
	}

	nj_text_puts(report, "nvjl: found no usable nvJitLink");
	if (search->request.major)
		nj_text_printf(report, " for CUDA %u", search->request.major);
	nj_text_puts(report, ".\n");
	if (search->places.length)
		nj_text_printf(report, "nvjl: searched %zu place%s:\n%s", search->place_count,
			       search->place_count == 1 ? "" : "s", search->places.data);
	report_candidates(search, report);
	report_fix(search, report);
}
