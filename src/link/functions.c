/* SPDX-License-Identifier: MIT */
/*
 * The functions that a job's inputs define. From 12.6 the library reports success when one is
 * defined twice, and it says nothing when a kernel is lost.
 *
 * Each name's number holds two flags, and where the name of its input lies in job->input_names.
 */
#include "explain.h"

enum {
	IS_KERNEL = 1,
	IN_OUTPUT = 2,
	FLAG_BITS = 2,
};

struct noting {
	struct nj_job *job;
	const char *name;
	uint32_t name_offset;
	struct nj_text *clash;
	bool failed;
};

static const char *input_of(const struct nj_job *job, uint32_t number)
{
	return job->input_names.data + (number >> FLAG_BITS);
}

static void note(void *context, const char *function, size_t length, bool kernel)
{
	struct noting *noting = context;
	uint32_t number = noting->name_offset << FLAG_BITS | (kernel ? IS_KERNEL : 0);
	int added = nj_set_add(&noting->job->functions, function, length, &number);

	if (added < 0)
		noting->failed = true;
	/* Twice in one input is an error that the library reports well. */
	if (added || noting->clash->length || number >> FLAG_BITS == noting->name_offset)
		return;
	nj_text_printf(noting->clash, "'%.*s' is defined in both %s and %s; remove one definition.",
		       length < 4096 ? (int)length : 4096, function, input_of(noting->job, number),
		       noting->name);
}

bool nj_job_note_functions(struct nj_job *job, const struct nj_input *input, const char *name,
			   struct nj_text *clash)
{
	struct noting noting = { job, name, (uint32_t)job->input_names.length, clash, false };

	/* After a refusal, the same functions may rightly come again in a mended input. */
	if (job->failure || job->input_names.length > UINT32_MAX >> FLAG_BITS)
		return true;
	nj_text_append(&job->input_names, name, strlen(name) + 1);
	if (job->input_names.failed)
		return false;
	nj_input_functions(input, note, &noting);
	return !noting.failed;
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

	if (!job->functions.count || job->options.prunes || job->options.ptx ||
	    !nj_library_has(job->library, NJ_FN_GetLinkedCubin))
		return 0;
	result = nj_job_keep_output(job, NJ_CUBIN);
	if (result)
		return result;

	nj_input_read(&output, cubin->data, cubin->size);
	if (output.kind != NVJL_INPUT_CUBIN || output.damage)
		return 0;
	nj_input_functions(&output, tick, &job->functions);

	for (size_t i = 0; i < job->functions.capacity; i++) {
		const struct nj_set_slot *slot = &job->functions.slots[i];

		if (slot->key && (slot->value & (IS_KERNEL | IN_OUTPUT)) == IS_KERNEL)
			return nj_refuse(
				job, NVJL_ERROR_INVALID_INPUT,
				"the linker left the kernel '%s' of %s out of the output; name the kernels to keep with -kernels-used.",
				nj_set_key(&job->functions, slot), input_of(job, slot->value));
	}
	return 0;
}
