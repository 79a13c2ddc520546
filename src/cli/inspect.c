/* SPDX-License-Identifier: MIT */
#include "cli/cli.h"
#include "cli/json.h"
#include "input/input.h"

struct facts {
	const char *path;
	const char *error;
	struct nj_input input;
	struct strings targets;
	unsigned toolkit;
	unsigned oldest; /* library */
	int relocatable; /* 1, 0, or -1 if it is not known */
};

static void add_code(struct facts *facts, const struct nj_code *code)
{
	struct nj_target_string target = nj_code_target(code);
	unsigned needs = nj_code_release(&facts->input, code);
	unsigned toolkit = nj_code_toolkit(&facts->input, code);
	struct nj_span span;

	if (!strings_has(&facts->targets, target.text))
		strings_add(&facts->targets, "%s", target.text);
	if (toolkit > facts->toolkit)
		facts->toolkit = toolkit;

	/* A fatbin's PTX does not name its toolkit, but nvcc always writes its own newest ISA. */
	if (!facts->toolkit && facts->input.kind != NVJL_INPUT_PTX &&
	    code->kind == NVJL_INPUT_PTX &&
	    nj_release_format(needs, NJ_FORMAT_PTX) == code->version &&
	    nj_release_format(needs + 1, NJ_FORMAT_PTX) != code->version)
		facts->toolkit = needs;

	if (nj_target_span(code->target, &span) && span.first > needs)
		needs = span.first;
	if (needs > facts->oldest)
		facts->oldest = needs;

	if (code->not_relocatable)
		facts->relocatable = 0;
	else if (facts->relocatable && nj_code_hides_relocation(&facts->input, code))
		facts->relocatable = -1;
}

static void gather(struct facts *facts, const struct nj_file *file)
{
	const struct nj_input *input = &facts->input;

	nj_input_read(&facts->input, file->data, file->size);
	facts->relocatable = input->code_count ? 1 : -1;
	for (size_t i = 0; i < input->code_count; i++)
		add_code(facts, &input->codes[i]);

	if (!file->size)
		facts->error = "is empty";
	else if (!input->kind)
		facts->error =
			input->guess
				? input->guess
				: "is not PTX, a cubin, LTO-IR, a fatbin, an object or an archive";
	else if (input->damage || input->loss)
		facts->error = input->damage ? input->damage : input->loss;
	else if (!facts->relocatable)
		facts->error = "is not relocatable; compile it with -rdc=true";
}

static const char *tristate(int value, const char *yes, const char *no, const char *unknown)
{
	return value > 0 ? yes : value ? unknown : no;
}

static void print_json(struct json *json, const struct facts *facts)
{
	static const char *const kinds[] = { NULL,     "cubin",	 "ptx",	   "ltoir",
					     "fatbin", "object", "archive" };
	const struct nj_input *input = &facts->input;
	bool is_ptx = input->kind == NVJL_INPUT_PTX && input->code_count;

	json_begin_object(json, NULL);
	json_string(json, "path", facts->path);
	json_string(json, "kind", kinds[input->kind]);
	json_number(json, "size", input->size);
	json_strings(json, "targets", &facts->targets);
	json_string(json, "toolkit", facts->toolkit ? nj_dotted(facts->toolkit).text : NULL);
	json_string(json, "ptx_isa", is_ptx ? nj_dotted(input->codes[0].version).text : NULL);
	json_string(json, "oldest_library", facts->oldest ? nj_dotted(facts->oldest).text : NULL);
	if (facts->relocatable < 0)
		json_null(json, "relocatable");
	else
		json_bool(json, "relocatable", facts->relocatable);
	if (input->kind)
		json_bool(json, "whole", !input->damage);
	else
		json_null(json, "whole");
	json_string(json, "problem", facts->error);
	json_end_object(json);
}

static void print_for_people(const struct facts *facts)
{
	const struct nj_input *input = &facts->input;

	print_line("%s: %s, %zu bytes", facts->path, nj_kind_name(input->kind), input->size);
	fputs("  targets:        ", stdout);
	for (size_t i = 0; i < facts->targets.count; i++)
		printf("%s%s", i ? ", " : "", facts->targets.items[i]);
	puts(input->more_codes ? ", and more" : input->code_count ? "" : "none");
	if (input->kind == NVJL_INPUT_PTX && input->code_count)
		printf("  PTX ISA:        %s\n", nj_dotted(input->codes[0].version).text);
	if (input->code_count) {
		printf("  made by:        %s%s\n", facts->toolkit ? "CUDA " : "not stated",
		       facts->toolkit ? nj_dotted(facts->toolkit).text : "");
		printf("  relocatable:    %s\n",
		       tristate(facts->relocatable, "yes", "no", "not known (compressed)"));
		printf("  oldest library: %s\n", nj_dotted(facts->oldest).text);
	}
	if (facts->error)
		printf("  problem:        it %s.\n", facts->error);
}

static bool inspect(const char *path, struct json *json)
{
	struct facts facts = { .path = path, .relocatable = -1 };
	char *unreadable = NULL;
	struct nj_file file;
	const char *problem;
	char buffer[128];

	problem = nj_input_load(&file, path, buffer, sizeof(buffer));
	if (problem)
		facts.error = unreadable = format("cannot be read: %s", problem);
	else
		gather(&facts, &file);

	if (json)
		print_json(json, &facts);
	else if (!facts.input.kind)
		fail("%s %s.", path, facts.error);
	else
		print_for_people(&facts);

	strings_free(&facts.targets);
	free(unreadable);
	free(file.data);
	return !facts.error;
}

static int run(char **argv)
{
	struct args args = { &command_inspect, .next = argv };
	struct strings paths = { 0 };
	int status = EXIT_FINE;
	struct json writer = { 0 };
	struct json *json = NULL;

	while (args_next(&args)) {
		if (args_flag(&args, "--json"))
			json = &writer;
		else
			strings_add(&paths, "%s", args_operand(&args));
	}
	if (!paths.count)
		usage_error(&command_inspect, "name a file to inspect");

	if (json) {
		json_begin_object(json, NULL);
		json_begin_array(json, "inputs");
	}
	for (size_t i = 0; i < paths.count; i++) {
		if (!inspect(paths.items[i], json))
			status = EXIT_FAILED;
	}
	if (json) {
		json_end_array(json);
		json_end_object(json);
	}
	strings_free(&paths);
	return status;
}

const struct command command_inspect = {
	"inspect",
	"show an input's kind, targets and toolkit",
	"Usage: nvjl inspect [--json] FILE...\n\n"
	"Shows each input's kind, targets and toolkit, and the oldest library that links it.\n"
	"It needs no library.\n\n"
	"  --json  print JSON\n\n"
	"The exit status is 1 if an input cannot be linked as it is.\n",
	run,
};
