/* SPDX-License-Identifier: MIT */
/* The names of NVIDIA's wheels, and where in site-packages they put the library. */
#pragma once

static inline const char *nj_wheel_name(unsigned major)
{
	return major == 12 ? "nvidia-nvjitlink-cu12" : "nvidia-nvjitlink";
}

static inline const char *nj_wheel_dir(unsigned major)
{
	return major == 12 ? "nvidia/nvjitlink/lib" : "nvidia/cu13/lib";
}
