/* SPDX-License-Identifier: MIT */
#include "cli/doctor/doctor.h"

static void free_doctor(struct doctor *doctor)
{
	for (size_t i = 0; i < doctor->binding_count; i++) {
		free(doctor->bindings[i].path);
		free(doctor->bindings[i].rule);
		free(doctor->bindings[i].real);
		free(doctor->bindings[i].best);
	}
	free(doctor->bindings);
	clients_free(&doctor->clients);
	environment_free(&doctor->env);
	strings_free(&doctor->enabled);
	strings_free(&doctor->problems);
	strings_free(&doctor->fixes);
	strings_free(&doctor->notes);
	strings_free(&doctor->trials);
}

static int run(char **argv)
{
	struct args args = { &command_doctor, .next = argv };
	struct doctor doctor = { 0 };
	int status = EXIT_FAILED;
	bool json = false;

	while (args_next(&args)) {
		if (args_flag(&args, "--json"))
			json = true;
		else if (args_operand(&args) && doctor.target)
			usage_error(&command_doctor, "name one target");
		else
			doctor.target = args.current;
	}

	/* The trial link is not one of the user's jobs. */
	unsetenv("NVJL_CAPTURE");
	if (doctor_resolve(&doctor)) {
		doctor_check(&doctor);
		if (json)
			doctor_print_json(&doctor);
		else
			doctor_print(&doctor);
		status = doctor.problems.count ? EXIT_FAILED : EXIT_FINE;
	}
	free_doctor(&doctor);
	return status;
}

const struct command command_doctor = {
	"doctor",
	"find out why a program gets the wrong library",
	"Usage: nvjl doctor [--json] [TARGET]\n\n"
	"Shows what each client of nvJitLink in TARGET needs, which file it will get and why, what is\n"
	"wrong, and the fix. TARGET is an executable, a shared library, a Python or a prefix; the\n"
	"default is the current environment. None of its code is run.\n\n"
	"  --json  print JSON\n\n"
	"The exit status is 1 if something will fail.\n",
	run,
};
