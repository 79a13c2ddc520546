/* SPDX-License-Identifier: MIT */
/*
 * Finds the cause of a failure. Each why_ function explains one, and returns its code, or returns 0
 * if that was not the cause.
 */
#include "link/check/explain.h"
#include "link/check/check.h"

static int verdict(const struct nj_job *job, nvjl_result cause, int result)
{
	return cause && nj_job_strict(job) ? (int)cause : result;
}

static bool library_says(struct nj_job *job, const char *words)
{
	struct nj_text log = { 0 };
	bool found;

	nj_job_library_log(job, NJ_ERROR_LOG, &log);
	found = strstr(nj_text_string(&log), words) != NULL;
	nj_text_free(&log);
	return found;
}

int nj_explain_missing(struct nj_job *job, enum nj_function function)
{
	const struct nj_function_info *info = &nj_functions[function];
	unsigned needed = info->since;

	if (needed <= job->library->release) {
		nj_note_with_linker(
			job, ": ", "%s is missing, though CUDA %u.%u has it; reinstall the library",
			info->name, NJ_DOTTED(needed));
		return NVJL_ERROR_OUTDATED_LIBRARY;
	}
	if (function == NJ_FN_GetLinkedLTOIR || function == NJ_FN_GetLinkedLTOIRSize)
		nj_explain_outdated(job, nj_quirk_mended(NJ_LTOIR_OUTPUT_FAILS),
				    "%s is exported from CUDA %u.%u and works from", info->name,
				    NJ_DOTTED(needed));
	else
		nj_explain_outdated(job, needed, "%s needs", info->name);
	return NVJL_ERROR_OUTDATED_LIBRARY;
}

int nj_explain_arch_spelling(struct nj_job *job, const char *arch)
{
	const char *digits = arch ? strpbrk(arch, "123456789") : NULL;
	char number[8];
	size_t length = 0;

	/* "80", "8.0" and "SM_80" all mean sm_80. */
	for (; digits && *digits && length < 4; digits++) {
		if (nj_is_digit(*digits))
			number[length++] = *digits;
		else if (*digits != '.')
			break;
	}
	number[length] = '\0';
	return nj_refuse(
		job, NVJL_ERROR_UNRECOGNIZED_OPTION,
		"-arch%s%s is not a target; write it as -arch=sm_%s (nvidia-smi --query-gpu=compute_cap --format=csv shows a GPU's number).",
		arch ? "=" : "'s value", arch ? arch : "",
		length == 2 || length == 3 ? number : "80");
}

static nvjl_result why_target(struct nj_job *job, struct nj_target target)
{
	unsigned release = job->library->release;
	struct nj_target_string name = nj_target_format(target);
	struct nj_span span;

	if (!nj_target_span(target, &span)) {
		if (!nj_release_known(release))
			return 0;
		if (!target.number)
			return (nvjl_result)nj_explain_arch_spelling(job, NULL);
		nj_note_with_linker(
			job, "; ",
			"no release that nvjl knows has the target %s: check its spelling",
			name.text);
		return NVJL_ERROR_UNRECOGNIZED_ARCH;
	}

	if (!span.first) {
		nj_job_note(job, NJ_ERROR_LOG,
			    "%s is older than any target of nvJitLink; it needs CUDA 11.",
			    name.text);
		return NVJL_ERROR_UNSUPPORTED_ARCH;
	}
	if (nj_span_has(span, release))
		return 0;

	if (span.last == NJ_ONWARD)
		nj_note_with_linker(job, ", but ", "%s needs CUDA %u.%u or later", name.text,
				    NJ_DOTTED(span.first));
	else
		nj_note_with_linker(job, ", but ", "%s exists in CUDA %u.%u to %u.%u", name.text,
				    NJ_DOTTED(span.first), NJ_DOTTED(span.last));
	nj_advise(job, span);
	return release < span.first ? NVJL_ERROR_OUTDATED_LIBRARY : NVJL_ERROR_UNSUPPORTED_ARCH;
}

static nvjl_result why_conflict(struct nj_job *job)
{
	const struct nj_options *options = &job->options;
	struct nj_target real = options->target;

	real.is_virtual = false;
	if (options->ptx && !options->lto)
		nj_job_note(job, NJ_ERROR_LOG, "-ptx needs -lto, and inputs that are LTO-IR.");
	else if (options->target.is_virtual && !options->ptx)
		nj_job_note(job, NJ_ERROR_LOG,
			    "-arch=%s is only for -lto -ptx; for a cubin, write -arch=%s.",
			    nj_target_format(options->target).text, nj_target_format(real).text);
	else
		return 0;
	return NVJL_ERROR_INCOMPATIBLE_OPTIONS;
}

/* Older releases accept a target at Create and fail later, with a message about something else. */
static nvjl_result why_options(struct nj_job *job)
{
	nvjl_result cause = why_target(job, job->options.target);

	return cause ? cause : why_conflict(job);
}

static nvjl_result why_option(struct nj_job *job, const char *option)
{
	unsigned needed = nj_option_release(option);
	const char *arch = nj_option_arch(option);
	struct nj_target target;

	if (arch && !nj_target_parse(arch, strlen(arch), &target))
		return (nvjl_result)nj_explain_arch_spelling(job, arch);
	if (needed <= job->library->release)
		return 0;
	nj_explain_outdated(job, needed, "the option %s needs", option);
	return NVJL_ERROR_OUTDATED_LIBRARY;
}

static nvjl_result why_create(struct nj_job *job, const char *const *options, size_t count,
			      int result)
{
	nvjl_result cause = 0;

	if (result == NVJL_ERROR_UNRECOGNIZED_OPTION) {
		for (size_t i = 0; !cause && i < count; i++)
			cause = why_option(job, options[i]);
		if (!cause)
			nj_note_with_linker(
				job, "; ",
				"check that option's spelling: one dash, and '=' before any value");
		return cause;
	}
	if (!job->options.has_arch) {
		nj_job_note(job, NJ_ERROR_LOG,
			    "name the GPU to link for, with an option such as -arch=sm_80.");
		return NVJL_ERROR_MISSING_ARCH;
	}
	if ((job->quirks & NJ_FAILS_ON_DRIVER_STUB) &&
	    strstr(nj_text_string(&job->notes[NJ_ERROR_LOG]), "cuInit")) {
		nj_note_with_linker(
			job, "; ",
			"the driver did not start; if a 'stubs' directory is on LD_LIBRARY_PATH, remove it");
		return 0;
	}

	cause = why_options(job);
	if (!cause)
		nj_note_with_linker(job, "; ", "the job could not be created");
	return cause;
}

int nj_explain_create(struct nj_job *job, const char *const *options, size_t count, int result)
{
	return verdict(job, why_create(job, options, count, result), result);
}

nvjl_result nj_explain_type(struct nj_job *job, const struct nj_input *input, int type,
			    const char *name)
{
	const char *given = nj_kind_name((nvjl_input_type)type);

	if (!given && type != NVJL_INPUT_ANY)
		nj_job_note(job, NJ_ERROR_LOG,
			    "%s cannot be added as type %d; give its own type, or ANY (10).", name,
			    type);
	else if (input->kind)
		nj_job_note(job, NJ_ERROR_LOG,
			    "%s was added as %s, but its content is %s; give that type, or ANY.",
			    name, given, nj_kind_name(input->kind));
	else if (input->guess)
		nj_job_note(job, NJ_ERROR_LOG, "%s %s.", name, input->guess);
	else if (type == NVJL_INPUT_PTX)
		nj_job_note(job, NJ_ERROR_LOG, "%s is not PTX, which starts with a .version line.",
			    name);
	else
		nj_job_note(
			job, NJ_ERROR_LOG,
			"%s is not PTX, a cubin, LTO-IR, a fatbin, an object or an archive; check that it is the right file.",
			name);
	return type == NVJL_INPUT_ANY ? NVJL_ERROR_UNRECOGNIZED_INPUT
				      : NVJL_ERROR_INCORRECT_INPUT_TYPE;
}

static nvjl_result why_no_code(struct nj_job *job, const struct nj_input *input, const char *name)
{
	struct nj_target target = job->options.target;
	struct nj_text list = { 0 };

	if (!job->options.lto && nj_input_needs_lto(input, target)) {
		nj_job_note(job, NJ_ERROR_LOG, "%s holds LTO-IR; add the option -lto.", name);
		return NVJL_ERROR_LTO_NOT_ENABLED;
	}
	if (!input->code_count || input->more_codes || nj_input_pick(input, target, true))
		return 0;

	for (size_t i = 0; i < input->code_count; i++)
		nj_text_printf(&list, "%s%s", i ? ", " : "", nj_code_target(&input->codes[i]).text);
	nj_job_note(
		job, NJ_ERROR_LOG,
		"%s has no code for %s, only for %s; compile it for that target, or change -arch.",
		name, nj_target_format(target).text, nj_text_string(&list));
	nj_text_free(&list);

	if (input->kind == NVJL_INPUT_PTX)
		return NVJL_ERROR_PTX_COMPILE;
	return input->kind == NVJL_INPUT_LTOIR ? NVJL_ERROR_ARCH_MISMATCH
					       : NVJL_ERROR_INVALID_INPUT;
}

static nvjl_result why_too_new(struct nj_job *job, const struct nj_input *input, const char *name)
{
	const struct nj_code *code = nj_input_pick(input, job->options.target, job->options.lto);
	unsigned release = job->library->release;
	unsigned toolkit;
	unsigned needed;

	if (!code)
		return 0;
	toolkit = nj_code_toolkit(input, code);
	needed = nj_code_release(input, code);
	if (needed <= release) {
		/* The table cannot tell, but the library can. */
		if (!library_says(job, "Unsupported .version") &&
		    !(code->kind == NVJL_INPUT_LTOIR && !toolkit &&
		      library_says(job, "may need newer version")))
			return 0;
		nj_note_with_linker(job, "; ", "%s was made by a later toolkit than this linker's",
				    name);
		nj_advise(job, (struct nj_span){ release + 1, NJ_ONWARD });
	} else if (code->kind == NVJL_INPUT_PTX && toolkit > needed) {
		nj_explain_outdated(job, needed,
				    "%s was made by CUDA %u.%u; its PTX ISA %u.%u needs", name,
				    NJ_DOTTED(toolkit), NJ_DOTTED(code->version));
	} else if (code->kind == NVJL_INPUT_PTX &&
		   needed == nj_format_release(code->format, code->version)) {
		nj_explain_outdated(job, needed, "%s has PTX ISA %u.%u, which %s", name,
				    NJ_DOTTED(code->version),
				    nj_release_known(needed) ? "came with" : "needs at least");
	} else {
		nj_explain_outdated(job, needed, "%s %s", name,
				    toolkit == needed ? "was made by" : "needs at least");
	}
	return NVJL_ERROR_OUTDATED_LIBRARY;
}

static nvjl_result why_bad_text(struct nj_job *job, const struct nj_input *input, const char *name)
{
	if (input->kind != NVJL_INPUT_PTX)
		return 0;
	if (input->ptx.non_ascii_line)
		nj_job_note(
			job, NJ_ERROR_LOG,
			"%s has a character that is not ASCII on line %zu, outside any comment; replace it.",
			name, input->ptx.non_ascii_line);
	else if (!input->ptx.sound_start)
		nj_job_note(job, NJ_ERROR_LOG,
			    "%s must start with lines such as '.version 8.0' and '.target sm_80'.",
			    name);
	else
		return 0;
	return NVJL_ERROR_PTX_COMPILE;
}

int nj_explain_refusal(struct nj_job *job, const char *name, int result)
{
	nj_note_with_linker(job, "; ", "%s was refused; mend what the lines above (or stderr) name",
			    name);
	return result;
}

int nj_explain_add(struct nj_job *job, const struct nj_input *input, int type, const char *name,
		   int result)
{
	nvjl_result cause = 0;

	if (!input->kind || (type != NVJL_INPUT_ANY && type != (int)input->kind))
		cause = nj_explain_type(job, input, type, name);
	if (!cause)
		cause = why_options(job);
	if (!cause)
		cause = why_no_code(job, input, name);
	if (!cause)
		cause = why_too_new(job, input, name);
	if (!cause)
		cause = why_bad_text(job, input, name);
	if (!cause)
		return nj_explain_refusal(job, name, result);
	/* A result that we do not know comes from a library that knows better. */
	return result > NVJL_ERROR_LTO_NOT_ENABLED ? result : verdict(job, cause, result);
}

static nvjl_result why_lto(struct nj_job *job)
{
	if (!job->options.lto)
		return 0;
	if (job->options.ptx && job->contents.has_other_input) {
		nj_job_note(job, NJ_ERROR_LOG,
			    "with -ptx, every input must be LTO-IR; compile them with -dlto.");
		return NVJL_ERROR_INCORRECT_INPUT_TYPE;
	}
	if (!job->contents.has_lto_input && job->contents.has_other_input) {
		nj_job_note(
			job, NJ_ERROR_LOG,
			"-lto was given, but no input is LTO-IR; leave it out, or compile with -dlto.");
		return NVJL_ERROR_NVVM_COMPILE;
	}
	if (nj_job_drops_inputs(job)) {
		nj_explain_outdated(job, nj_quirk_mended(NJ_LTO_DROPS_OTHERS),
				    "inputs that are not LTO-IR are left out; with -lto they need");
		return NVJL_ERROR_OUTDATED_LIBRARY;
	}
	if (job->options.has_level && (job->quirks & NJ_NO_LTO_LEVEL)) {
		nj_explain_outdated(job, nj_quirk_mended(NJ_NO_LTO_LEVEL),
				    "-lto with an -O option needs");
		return NVJL_ERROR_OUTDATED_LIBRARY;
	}
	return 0;
}

static const char *link_hint(struct nj_job *job, int result)
{
	if (library_says(job, "Undefined reference") || library_says(job, "Unresolved extern"))
		return "a symbol is undefined: add the input that defines it";
	if (library_says(job, "multiply defined"))
		return "a symbol is defined twice: remove one definition";
	if (library_says(job, "parse "))
		return "an LTO-IR input is truncated or damaged: make it again";
	if (result == NVJL_ERROR_INTERNAL && (job->quirks & NJ_UNDEFINED_ON_STDERR))
		return "a symbol is probably undefined, and this release names it only on stderr: look there, or use 'nvjl link'";
	if (result == NVJL_ERROR_NVVM_COMPILE)
		return "mend what the lines above name, or else an LTO-IR input is truncated or damaged";
	return "mend what the lines above (or stderr) name";
}

int nj_explain_complete(struct nj_job *job, int result)
{
	nvjl_result cause = why_options(job);

	if (!cause)
		cause = why_lto(job);
	if (!cause)
		nj_note_with_linker(job, "; ", "the link failed; %s", link_hint(job, result));
	return verdict(job, cause, result);
}

static nvjl_result why_no_output(struct nj_job *job, enum nj_output output)
{
	const struct nj_options *options = &job->options;

	if (!job->linked) {
		nj_job_note(job, NJ_ERROR_LOG,
			    "there is no output until the job has been completed.");
		return NVJL_ERROR_INTERNAL;
	}
	if (output == NJ_CUBIN && options->ptx) {
		nj_job_note(job, NJ_ERROR_LOG,
			    "a job with -ptx gives PTX; leave it out to get a cubin.");
		return NVJL_ERROR_INTERNAL;
	}
	if ((output == NJ_PTX && !options->ptx) || (output == NJ_LTOIR && !options->lto)) {
		nj_job_note(job, NJ_ERROR_LOG, "this output needs %s.",
			    output == NJ_PTX ? "the options -lto and -ptx" : "the option -lto");
		return NVJL_ERROR_INVALID_INPUT;
	}
	if (output == NJ_LTOIR && (job->quirks & NJ_LTOIR_OUTPUT_FAILS)) {
		nj_explain_outdated(job, nj_quirk_mended(NJ_LTOIR_OUTPUT_FAILS),
				    "nvJitLinkGetLinkedLTOIR works from");
		return NVJL_ERROR_OUTDATED_LIBRARY;
	}
	nj_note_with_linker(job, "; ", "the output could not be read");
	return 0;
}

int nj_explain_output(struct nj_job *job, enum nj_output output, int result)
{
	return verdict(job, why_no_output(job, output), result);
}
