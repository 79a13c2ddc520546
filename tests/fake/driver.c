/* SPDX-License-Identifier: MIT */
/*
 * A driver that reports FAKE_DRIVER_VERSION (12080 is CUDA 12.8), and whose start gives
 * FAKE_DRIVER_INIT. Without them it acts as the toolkit's stub.
 */
#include <stdlib.h>

#define STUB_LIBRARY 34

int cuDriverGetVersion(int *version);
int cuInit(unsigned flags);

int cuDriverGetVersion(int *version)
{
	const char *text = getenv("FAKE_DRIVER_VERSION");

	*version = text ? (int)strtol(text, NULL, 10) : 0;
	return text ? 0 : STUB_LIBRARY;
}

int cuInit(unsigned flags)
{
	const char *result = getenv("FAKE_DRIVER_INIT");

	(void)flags;
	return result ? (int)strtol(result, NULL, 10) : STUB_LIBRARY;
}
