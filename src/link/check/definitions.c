/* SPDX-License-Identifier: MIT */
/*
 * The functions that a job's inputs define. From 12.6 the library reports success when one is
 * defined twice, and it says nothing when a kernel is lost.
 *
 * job->contents.definitions lists them as they come: a mark and a name for each input, and then for
 * each of its functions. Only a second input, or the check of the output, needs them in
 * job->contents.functions. There, each name's number holds two flags and the offset of its input's
 * name.
 */
#include "link/check/definitions.h"
#include "link/check/explain.h"
#include "link/output.h"

enum {
	IS_KERNEL = 1,
	IN_OUTPUT = 2,
	FLAG_BITS = 2,

	MARK_INPUT = 'i',
	MARK_FUNCTION = 'f',
	MARK_KERNEL = 'k',
};

static void list(struct nj_text *definitions, char mark, const char *name, size_t length)
{
	char *entry = nj_text_reserve(definitions, length + 2);

	if (!entry)
		return;
	entry[0] = mark;
	memcpy(entry + 1, name, length);
	entry[length + 1] = '\0';
	definitions->length += length + 2;
}

static void list_function(void *definitions, const char *name, size_t length, bool kernel)
{
	list(definitions, kernel ? MARK_KERNEL : MARK_FUNCTION, name, length);
}

static const char *input_of(const struct nj_job *job, uint32_t number)
{
	return job->contents.definitions.data + (number >> FLAG_BITS);
}

/* Enters what is not yet in the set. @clash may be NULL. False if memory ran out. */
static bool catch_up(struct nj_job *job, struct nj_text *clash)
{
	uint32_t input = 0;

	while (job->contents.entered < job->contents.definitions.length) {
		const char *entry = job->contents.definitions.data + job->contents.entered;
		size_t length = strlen(entry + 1);
		uint32_t number = input | (*entry == MARK_KERNEL ? IS_KERNEL : 0);
		int added = 1;

		if (*entry == MARK_INPUT)
			input = (uint32_t)(job->contents.entered + 1) << FLAG_BITS;
		else
			added = nj_set_add(&job->contents.functions, entry + 1, length, &number);
		if (added < 0)
			return false;
		job->contents.entered += length + 2;

		/* Twice in one input is an error that the library reports well. */
		if (!added && clash && !clash->length && (number ^ input) >> FLAG_BITS)
			nj_text_printf(
				clash,
				"'%.4096s' is defined in both %s and %s; remove one definition.",
				entry + 1, input_of(job, number), input_of(job, input));
	}
	return true;
}

bool nj_job_note_functions(struct nj_job *job, const struct nj_input *input, const char *name,
			   struct nj_text *clash)
{
	bool is_first = !job->contents.definitions.length;

	/* After a refusal, the same functions may rightly come again in a mended input. */
	if (job->failure || job->contents.definitions.length >= UINT32_MAX >> FLAG_BITS)
		return true;
	list(&job->contents.definitions, MARK_INPUT, name, strlen(name));
	nj_input_functions(input, list_function, &job->contents.definitions);
	return !job->contents.definitions.failed && (is_first || catch_up(job, clash));
}

static void tick(void *functions, const char *function, size_t length, bool kernel)
{
	struct nj_set_slot *slot = nj_set_find(functions, function, length);

	(void)kernel;
	if (slot)
		slot->value |= IN_OUTPUT;
}

int nj_job_check_kernels(struct nj_job *job)
{
	const struct nj_file *cubin = &job->outputs[NJ_CUBIN];
	struct nj_input output;
	int result;

	/* A lone cubin has passed every check, and nothing compiles or displaces its code. */
	if ((job->contents.input_count == 1 && job->contents.has_cubin_input) ||
	    job->options.prunes || job->options.ptx ||
	    !nj_library_has(job->library, NJ_FN_GetLinkedCubin))
		return 0;
	if (!catch_up(job, NULL))
		return nj_refuse_no_memory(job);
	if (!job->contents.functions.count)
		return 0;
	result = nj_job_keep_output(job, NJ_CUBIN);
	if (result)
		return result;

	nj_input_read(&output, cubin->data, cubin->size);
	if (output.kind != NVJL_INPUT_CUBIN || output.damage)
		return 0;
	nj_input_functions(&output, tick, &job->contents.functions);

	for (size_t i = 0; i < job->contents.functions.capacity; i++) {
		const struct nj_set_slot *slot = &job->contents.functions.slots[i];

		if (slot->key && (slot->value & (IS_KERNEL | IN_OUTPUT)) == IS_KERNEL)
			return nj_refuse(
				job, NVJL_ERROR_INVALID_INPUT,
				"the linker left the kernel '%s' of %s out of the output; name the kernels to keep with -kernels-used.",
				nj_set_key(&job->contents.functions, slot),
				input_of(job, slot->value));
	}
	return 0;
}
