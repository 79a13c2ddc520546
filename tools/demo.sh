#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The last step of ./dev demo, which has built nvjl and fetched both libraries.
set -euo pipefail
unset "${!NVJL_@}" VIRTUAL_ENV CONDA_PREFIX

old=$PWD/.cache/nvjitlink/12.1/nvidia/nvjitlink
new=$PWD/.cache/nvjitlink/12.9/nvidia/nvjitlink
nvjl=build/release/prefix/bin/nvjl
program=(build/demo tests/inputs/store.ptx)

show() {
	printf '\n$ %s\n' "$*"
	"$@" 2>&1
}

echo "Building a program against nvJitLink 12.9, and putting 12.1 first on LD_LIBRARY_PATH."
"${CC:-cc}" tests/real/client.c -I"$new/include" "$new/lib/libnvJitLink.so.12" -o build/demo
export LD_LIBRARY_PATH=$old/lib

if show "${program[@]}"; then
	echo "demo: the program was expected to fail" >&2
	exit 1
fi
show "$nvjl" run -- "${program[@]}"
show env NVJL_LOG=info "$nvjl" link -arch=sm_80 --cuda 12 tests/inputs/store.ptx -o build/store.cubin
printf '\nThe same program started, and linked through the drop-in. The command is %s.\n' "$nvjl"
