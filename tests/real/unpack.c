/* SPDX-License-Identifier: MIT */
/* Usage: unpack FILE ROOM. Writes up to ROOM bytes of a zstd frame's content, for test_zstd.py. */
#include <stdio.h>

#include "input/formats.h"

int main(int argc, char **argv)
{
	struct nj_file file;
	unsigned char *out;
	size_t room;

	if (argc != 3 || nj_input_load(&file, argv[1]))
		return 2;
	room = strtoul(argv[2], NULL, 10);
	out = malloc(room);
	if (out)
		fwrite(out, 1, nj_zstd_unpack(file.data, file.size, out, room), stdout);
	free(out);
	free(file.data);
	return 0;
}
