/* SPDX-License-Identifier: MIT */
/*
 * A stand-in for nvJitLink. Its "cubin" is its version and then its inputs. It defines every
 * symbol; each variant's version script says which are exported.
 *
 * FAKE_MARK names a file that loading it creates. FAKE_SLOW makes loading take a while.
 * FAKE_OUTPUT names a file to give as the output. Some names of inputs make it misbehave.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "loader/base/basics.h"
#include "loader/functions.h"

#define STRING_(x) #x
#define STRING(x) STRING_(x)
#define UNKNOWN_RESULT 99

struct job {
	char output[8192];
	size_t size;
	const char *error;
	bool crashes;
};

#ifdef FAKE_UNLOADABLE
extern int fake_undefined;
int *fake_reference = &fake_undefined;
#endif

__attribute__((constructor)) static void loaded(void)
{
	const char *mark = getenv("FAKE_MARK");

	if (mark)
		close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	if (getenv("FAKE_SLOW"))
		usleep(100000);
}

static int Version(unsigned *major, unsigned *minor)
{
	*major = FAKE_MAJOR;
	*minor = FAKE_MINOR;
#ifdef FAKE_STUB
	puts("This is the stub version of nvJitLink.");
	return 54;
#elif defined(FAKE_LIAR)
	return ++*major == 0;
#else
	return 0;
#endif
}

static int Create(void **handle, uint32_t count, const char **options)
{
	struct job *job = calloc(1, sizeof(*job));

	*handle = job;
	if (!job)
		return 6;
	job->size = (size_t)sprintf(job->output, "%d.%d:", FAKE_MAJOR, FAKE_MINOR);
	job->error = "";
	for (uint32_t i = 0; i < count; i++) {
		job->crashes |= nj_equal(options[i], "-crash");
		if (nj_equal(options[i], "-bad"))
			job->error = "unrecognized option";
	}
	return *job->error != '\0';
}

static int Destroy(void **handle)
{
	free(*handle);
	*handle = NULL;
	return 0;
}

static void misbehave(struct job *job, const char *name)
{
	static const char noise[64] = "not a message";

	if (strstr(name, "prints"))
		printf("@I@on stdout\n"), fprintf(stderr, "@E@on stderr\n");
	if (strstr(name, "complains"))
		fprintf(stderr, "@E@error   : something\n");
	for (int i = 0; strstr(name, "floods") && i < 100000; i++)
		printf("%99d\n", i);
	if (strstr(name, "garbles") && write(3, noise, sizeof(noise)) < 0)
		abort();
	if (strstr(name, "dawdles"))
		usleep(300000);
	while (strstr(name, "hangs"))
		pause();
	if (strstr(name, "exits"))
		exit(7);
	if (strstr(name, "is killed"))
		raise(SIGKILL);
	if (strstr(name, "tells its process"))
		job->size += (size_t)sprintf(job->output + job->size, "%d ", (int)getpid());
}

static int AddData(void *handle, int type, const void *data, size_t size, const char *name)
{
	struct job *job = handle;

	(void)type;
	misbehave(job, name ? name : "");
	if (name && strstr(name, "refused")) {
		job->error = "the fake refuses";
		return UNKNOWN_RESULT;
	}
	size = strnlen(data, size);
	if (size > sizeof(job->output) - job->size)
		size = sizeof(job->output) - job->size;
	memcpy(job->output + job->size, data, size);
	job->size += size;
	return 0;
}

static int AddFile(void *handle, int type, const char *path)
{
	return AddData(handle, type, path, strlen(path), path);
}

static int Complete(void *handle)
{
	const char *path = getenv("FAKE_OUTPUT");
	FILE *file = path ? fopen(path, "re") : NULL;
	struct job *job = handle;

	if (file) {
		job->size = fread(job->output, 1, sizeof(job->output), file);
		fclose(file);
	}
	return job->crashes ? raise(SIGKILL) : 0;
}

static int OutputSize(void *handle, size_t *size)
{
	*size = ((struct job *)handle)->size;
	return 0;
}

static int Output(void *handle, void *buffer)
{
	const struct job *job = handle;

	memcpy(buffer, job->output, job->size);
	return 0;
}

static int LogSize(void *handle, size_t *size)
{
	*size = strlen(((struct job *)handle)->error);
	*size += *size != 0;
	return 0;
}

/* Like the real one, it writes a byte even where the size is 0. */
static int Log(void *handle, void *buffer)
{
	const struct job *job = handle;

	memcpy(buffer, job->error, strlen(job->error) + 1);
	return 0;
}

static void *Private(int id)
{
	return id == 1 ? (void *)AddData : NULL;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define ONE(name, target, minor) \
	extern nj_##name##_fn name##_##minor __asm__("__nvJitLink" #name "_" STRING(FAKE_MAJOR) "_" #minor) \
		__attribute__((alias(#target)));
#define ALL(n, t) \
	extern nj_##n##_fn nvJitLink##n __attribute__((alias(#t))); \
	ONE(n, t, 0) ONE(n, t, 1) ONE(n, t, 2) ONE(n, t, 3) ONE(n, t, 4) ONE(n, t, 5) \
	ONE(n, t, 6) ONE(n, t, 7) ONE(n, t, 8) ONE(n, t, 9) ONE(n, t, 10) ONE(n, t, 11) \
	ONE(n, t, 12) ONE(n, t, 13) ONE(n, t, 14) ONE(n, t, 15) ONE(n, t, 16) ONE(n, t, 17)

ALL(Create, Create) ALL(Destroy, Destroy) ALL(Complete, Complete) ALL(Version, Version)
ALL(AddData, AddData) ALL(AddFile, AddFile)
ALL(GetLinkedCubinSize, OutputSize) ALL(GetLinkedCubin, Output)
ALL(GetLinkedPtxSize, OutputSize) ALL(GetLinkedPtx, Output)
ALL(GetLinkedLTOIRSize, OutputSize) ALL(GetLinkedLTOIR, Output)
ALL(GetErrorLogSize, LogSize) ALL(GetErrorLog, Log) ALL(GetInfoLogSize, LogSize) ALL(GetInfoLog, Log)
extern void *private_api(int id) __asm__(NJ_PRIVATE_API) __attribute__((alias("Private")));
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
