/* SPDX-License-Identifier: MIT */
/* Walks folders and wheels, and has each file that may bear on nvJitLink read. */
#include "cli/inspect/files.h"

#include <errno.h>

#include "cli/inspect/zip.h"
#include "loader/platform/file.h"
#include "loader/platform/folder.h"

#define MAX_WHEEL (UINT64_C(4) << 30)

/* Enough to tell a file's kind, so that gigabytes of other data are never read. */
#define HEAD_SIZE 16384

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && nj_equal(text + strlen(text) - strlen(end), end);
}

/* Takes @input and @problem. */
static void append(struct files *files, const char *path, nvjl_input *input, char *problem,
		   bool named)
{
	files->items = must(nj_grow(files->items, files->count, sizeof(*files->items)));
	files->items[files->count] = (struct file){ format("%s", path), input, .named = named };
	files->items[files->count++].problem = problem;
}

static void add_problem(struct files *files, const char *path, const char *problem)
{
	append(files, path, NULL, format("%s", problem), false);
}

static void add_unreadable(struct files *files, const char *path, int error)
{
	char buffer[128];

	append(files, path, NULL,
	       format("cannot be read: %s", nj_error_text(error, buffer, sizeof(buffer))), false);
}

/* Takes @input. Of a file that was only found, all that matters is whether it needs nvJitLink. */
static void add_input(struct files *files, const char *path, nvjl_input *input, bool named)
{
	const char *problem = nvjl_input_problem(must(input));
	bool for_driver = nvjl_input_whole(input) == 1 && !nvjl_input_relocatable(input);
	bool needs = nvjl_input_oldest_library(input) || nvjl_input_may_load(input);
	bool unread = !nvjl_input_whole(input) || !nvjl_input_size(input);

	if (named || unread || (needs && !for_driver)) {
		append(files, path, input, problem ? format("%s", problem) : NULL, named);
	} else {
		files->for_driver += for_driver;
		nvjl_input_destroy(input);
	}
}

static bool is_worth_reading(const char *path, const unsigned char *head, size_t size)
{
	nvjl_input *input;
	bool known;

	nvjl_input_read(&input, head, size);
	known = nvjl_input_kind(must(input)) != NVJL_INPUT_NONE;
	nvjl_input_destroy(input);
	/* PTX may start with any amount of comment. */
	return known || (size == HEAD_SIZE && ends_with(path, ".ptx"));
}

struct wheel {
	struct files *files;
	const char *path;
};

/* False if the member is damaged. */
static bool read_member(struct files *files, const char *path, const struct zip_member *member)
{
	size_t size = member->size < HEAD_SIZE ? member->size : HEAD_SIZE;
	unsigned char head[HEAD_SIZE];
	unsigned char *data;
	nvjl_input *input;
	bool sound;

	if (!zip_unpack(member, head, size))
		return false;
	if (!is_worth_reading(path, head, size))
		return true;

	data = must(malloc(member->size));
	sound = zip_unpack(member, data, member->size);
	if (sound) {
		nvjl_input_read(&input, data, member->size);
		add_input(files, path, input, false);
	}
	free(data);
	return sound;
}

static void add_member(void *context, const struct zip_member *member)
{
	const struct wheel *wheel = context;
	char *path = format("%s/%.*s", wheel->path, (int)member->name_length, member->name);

	if (member->problem || !read_member(wheel->files, path, member))
		add_problem(wheel->files, path, member->problem ? member->problem : "is damaged");
	free(path);
}

static void add_wheel(struct files *files, const char *path)
{
	struct nj_file file;
	int error = nj_file_read(&file, path, MAX_WHEEL, 0);

	if (error == EFBIG)
		add_problem(files, path, "is too large (the limit is 4 GiB)");
	else if (error)
		add_unreadable(files, path, error);
	else if (!zip_each(file.data, file.size, add_member, &(struct wheel){ files, path }))
		add_problem(files, path, "is a truncated or damaged ZIP archive");
	free(file.data);
}

static void add_file(struct files *files, const char *path, bool named)
{
	nvjl_input *input;

	nvjl_input_read_file(&input, path);
	add_input(files, path, input, named);
}

static void add_regular(struct files *files, const char *path, bool named)
{
	unsigned char head[HEAD_SIZE];
	size_t size = sizeof(head);
	int error = nj_file_read_head(path, head, &size);

	if (error)
		add_unreadable(files, path, error);
	else if (named ? zip_is_archive(head, size) : ends_with(path, ".whl"))
		add_wheel(files, path);
	else if (named || is_worth_reading(path, head, size))
		add_file(files, path, named);
}

/* Links may lead to one file twice, or in a circle. */
static bool is_first_visit(struct files *files, const char *path)
{
	char real[PATH_MAX];

	return !nj_path_real(real, path) || nj_set_add(&files->seen, real, strlen(real), NULL) != 0;
}

static void add_path(struct files *files, const char *path, bool named);

static void add_found(void *files, const char *path)
{
	if (!nj_equal(nj_path_base(path), ".") && !nj_equal(nj_path_base(path), ".."))
		add_path(files, path, false);
}

static void add_path(struct files *files, const char *path, bool named)
{
	enum nj_file_kind kind = nj_file_kind(path);
	int error;

	if (!is_first_visit(files, path) && !named)
		return;
	if (kind == NJ_FILE_REGULAR)
		add_regular(files, path, named);
	else if (kind == NJ_FILE_FOLDER && (error = nj_path_each(path, "", add_found, files)))
		add_unreadable(files, path, error);
	else if (kind != NJ_FILE_FOLDER && named)
		add_file(files, path, true); /* a pipe, or nothing at all */
}

void files_add(struct files *files, const char *path)
{
	add_path(files, path, true);
}

void files_free(struct files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].path);
		free(files->items[i].problem);
		nvjl_input_destroy(files->items[i].input);
	}
	free(files->items);
	nj_set_free(&files->seen);
}
