/* SPDX-License-Identifier: MIT */
/* Adding an input: the checks that stand between a caller and the library. */
#include "link/check/check.h"
#include "link/check/definitions.h"
#include "link/check/explain.h"
#include "link/check/submit.h"

/* Returns 0 if the library survives this input. */
static int refuse_fatal(struct nj_addition *add)
{
	const struct nj_input *input = &add->input;
	struct nj_job *job = add->job;
	bool as_ptx = add->type == NVJL_INPUT_PTX ||
		      (input->kind == NVJL_INPUT_PTX &&
		       (add->type == NVJL_INPUT_ANY || add->type == NVJL_INPUT_FATBIN));
	bool as_host = add->type == NVJL_INPUT_LIBRARY ||
		       (add->type == NVJL_INPUT_OBJECT && input->kind != NVJL_INPUT_CUBIN);
	bool misnamed = !input->kind || nj_is_mismatch(add);
	const struct nj_code *code = add->code;

	if (input->damage)
		return nj_refuse(job, NVJL_ERROR_INVALID_INPUT, "%s %s (%zu bytes were given).",
				 add->label, input->damage, input->size);

	if (misnamed &&
	    ((as_host && (job->quirks & NJ_TRUSTS_TYPE)) ||
	     (as_ptx && input->kind != NVJL_INPUT_PTX && (job->quirks & NJ_PTX_FRAGILE))))
		return nj_job_result(job, nj_explain_type(job, input, add->type, add->label));

	if (as_ptx && input->kind == NVJL_INPUT_PTX &&
	    ((!input->ptx.sound_start && (job->quirks & NJ_PTX_FRAGILE)) ||
	     (input->ptx.non_ascii_line && (job->quirks & NJ_PTX_CRASHES_ON_NON_ASCII))))
		return nj_explain_add(job, input, add->type, add->label, NVJL_ERROR_PTX_COMPILE);

	if (code && (job->quirks & (NJ_PTX_FRAGILE | NJ_CRASHES_ON_LATER_CUBIN)) &&
	    nj_code_release(input, code) > job->library->release) {
		if (code->kind == NVJL_INPUT_PTX && input->kind != NVJL_INPUT_PTX &&
		    (job->quirks & NJ_PTX_FRAGILE))
			return nj_explain_add(job, input, add->type, add->label,
					      NVJL_ERROR_PTX_COMPILE);
		if (code->kind == NVJL_INPUT_CUBIN && (job->quirks & NJ_CRASHES_ON_LATER_CUBIN) &&
		    code->target.number >= NJ_FIRST_NEW_TARGET)
			return nj_explain_add(job, input, add->type, add->label,
					      NVJL_ERROR_INVALID_INPUT);
	}
	return 0;
}

/* What some release accepts, though the result would be wrong. */
static int refuse_wrong(struct nj_addition *add)
{
	const struct nj_input *input = &add->input;
	struct nj_job *job = add->job;

	if (nj_is_mismatch(add))
		return (int)nj_explain_type(job, input, add->type, add->label);
	if (input->kind == NVJL_INPUT_LTOIR && job->options.lto && input->code_count && !add->code)
		return nj_explain_add(job, input, add->type, add->label, NVJL_ERROR_ARCH_MISMATCH);
	return 0;
}

/* Puts into words what the library would leave out. False if memory ran out. */
static bool find_loss(struct nj_addition *add, struct nj_text *loss)
{
	const struct nj_input *input = &add->input;
	struct nj_job *job = add->job;
	const struct nj_code *code = add->code;

	if (input->loss)
		nj_text_printf(loss, "%s %s.", add->label, input->loss);
	else if (code && code->not_relocatable)
		nj_text_printf(
			loss,
			"%s is not relocatable, and its code would be left out; compile it with -rdc=true.",
			add->label);
	else if (input->kind == NVJL_INPUT_CUBIN && add->type == NVJL_INPUT_OBJECT)
		nj_text_printf(
			loss,
			"%s is a cubin, and as a host object would be left out; add it as a cubin.",
			add->label);
	else if (!nj_job_note_functions(job, input, add->label, loss))
		return false;
	return !loss->failed;
}

static void count_input(const struct nj_addition *add)
{
	const struct nj_input *input = &add->input;
	struct nj_job *job = add->job;
	const struct nj_code *code = add->code;

	job->contents.input_count++;
	job->contents.has_cubin_input |= input->kind == NVJL_INPUT_CUBIN;
	if (input->kind == NVJL_INPUT_LTOIR || (code && code->kind == NVJL_INPUT_LTOIR))
		job->contents.has_lto_input = true;
	else if (code)
		job->contents.has_other_input = true;
}

static int admit(struct nj_addition *add)
{
	struct nj_job *job = add->job;
	struct nj_text loss = { 0 };
	int result = nj_job_strict(job) && !add->input.damage ? refuse_wrong(add) : 0;

	if (!result)
		result = refuse_fatal(add);
	if (result)
		return result;

	if (!find_loss(add, &loss)) {
		result = nj_refuse_no_memory(job);
	} else if (loss.length && nj_job_strict(job)) {
		result = nj_refuse(job, NVJL_ERROR_INVALID_INPUT, "%s", loss.data);
	} else {
		result = nj_submit(add);
		if (loss.length)
			nj_job_note(job, result ? NJ_ERROR_LOG : NJ_INFO_LOG, "%s", loss.data);
		if (result)
			result = nj_explain_add(job, &add->input, add->type, add->label, result);
		else
			count_input(add);
	}
	nj_text_free(&loss);
	return result;
}

static int check_call(struct nj_job *job, const char *label, enum nj_function function)
{
	if (job->completed)
		return nj_refuse(job,
				 !nj_job_strict(job) && (job->quirks & NJ_FEW_RESULTS)
					 ? NVJL_ERROR_INVALID_INPUT
					 : NVJL_ERROR_INTERNAL,
				 "%s came after the job was completed; add every input first.",
				 label);
	return nj_library_has(job->library, function) ? 0 : nj_explain_missing(job, function);
}

int nj_checked_add(struct nj_job *job, int type, const void *data, size_t size, const char *name,
		   unsigned char *copy)
{
	struct nj_addition add;
	int result;

	add.job = job;
	add.name = name;
	add.label = nj_input_label(name);
	add.type = type;
	add.copy = copy;

	result = check_call(job, add.label, NJ_FN_AddData);
	if (result) {
		/* explained */
	} else if (!data) {
		result = nj_refuse(job,
				   size || nj_job_strict(job) ? NVJL_ERROR_NULL_INPUT
							      : NVJL_ERROR_INVALID_INPUT,
				   "the data of %s is NULL.", add.label);
	} else if (!size) {
		result = nj_refuse(job, NVJL_ERROR_INVALID_INPUT, "%s is empty.", add.label);
	} else {
		nj_input_read(&add.input, data, size);
		add.code = nj_input_pick(&add.input, job->options.target, job->options.lto);
		result = admit(&add);
	}
	nj_free(add.copy);
	return result;
}

/* An index is in a format that we cannot check, and its place may matter. */
static int add_index(struct nj_job *job, const char *path)
{
	int result = check_call(job, path, NJ_FN_AddFile);

	if (result)
		return result;
	result = job->call->AddFile(job->real, NVJL_INPUT_INDEX, path);
	if (result)
		return nj_explain_refusal(job, path, result);
	job->contents.input_count++;
	return 0;
}

int nj_checked_add_file(struct nj_job *job, int type, struct nj_file file, const char *path)
{
	struct nj_input input;

	if (type == NVJL_INPUT_INDEX && file.size && !(job->quirks & NJ_TRUSTS_TYPE)) {
		nj_input_read(&input, file.data, file.size);
		if (!input.kind) {
			free(file.data);
			return add_index(job, path);
		}
	}
	return nj_checked_add(job, type, file.data, file.size, path, file.data);
}
