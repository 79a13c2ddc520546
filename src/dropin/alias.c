/* SPDX-License-Identifier: MIT */
/*
 * The alias has no code. Its SONAME is the bare libnvJitLink.so and it needs the drop-in, so once
 * it is loaded, a dlopen() of that name leads to the drop-in. cuSPARSE 12.7 opens it so.
 */
typedef int nj_alias_is_empty;
