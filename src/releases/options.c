/* SPDX-License-Identifier: MIT */
#include "releases/options.h"

const char *nj_option_arch(const char *option)
{
	return nj_starts_with(option, "-arch=") ? option + strlen("-arch=") : NULL;
}

/* The library matches these by prefix, so that even "-lto=0" turns LTO on. */
void nj_options_read(struct nj_options *options, const char *option)
{
	const char *arch = nj_option_arch(option);

	if (arch) {
		options->has_arch = true;
		nj_target_parse(arch, strlen(arch), &options->target);
	} else if (nj_starts_with(option, "-lto") || nj_starts_with(option, "-dlto")) {
		options->lto = true;
	} else if (nj_starts_with(option, "-ptx")) {
		options->ptx = true;
	} else if (nj_starts_with(option, "-kernels-used") ||
		   nj_starts_with(option, "-variables-used")) {
		options->prunes = true;
		options->picks_kernels |= option[1] == 'k';
	} else if (nj_starts_with(option, "-O") && nj_is_digit(option[2])) {
		options->has_level = true;
	}
}
