/* SPDX-License-Identifier: MIT */
#include "worker/remote.h"

#include "nvjl.h"
#include "worker/system.h"

static int fail(struct nj_remote *remote, int failure, const char *problem)
{
	remote->failure = failure;
	nj_text_puts(&remote->problem, problem);
	return failure;
}

/* These need the worker's lock. */

static int attach(struct nj_remote *remote)
{
	struct nj_worker *worker = remote->worker;
	enum nj_start start = NJ_STARTED;

	remote->untried = atomic_load(&worker->running);
	if (!remote->untried)
		start = nj_worker_start(worker, remote->release, &remote->problem);
	remote->generation = worker->generation;
	remote->library_failed = start == NJ_START_NO_LIBRARY;
	remote->failure = start ? NVJL_ERROR_NO_WORKER : 0;
	return remote->failure;
}

static enum nj_io converse(struct nj_remote *remote, const struct nj_message *request,
			   struct nj_message *answer)
{
	struct nj_channel *channel = &remote->worker->channel;
	double start = nj_now();
	enum nj_io io;

	channel->deadline =
		remote->time_limit > 0 ? start + remote->time_limit - remote->time_spent : 0;
	io = nj_message_send(&channel->stream, request);
	if (!io)
		io = nj_message_receive(&channel->stream, answer, NJ_MAX_PART);
	remote->time_spent += nj_now() - start;
	return !io && answer->kind != NJ_ANSWER ? NJ_IO_GARBLED : io;
}

/* A job's first request goes to a new worker if the one that was kept for it has ended. */
static enum nj_io converse_anew(struct nj_remote *remote, const struct nj_message *request,
				struct nj_message *answer)
{
	struct nj_worker *worker = remote->worker;
	enum nj_io io;

	if (remote->generation != worker->generation && attach(remote))
		return NJ_IO_CLOSED;
	io = converse(remote, request, answer);
	if (io == NJ_IO_CLOSED && remote->untried) {
		nj_worker_stop(worker);
		if (!attach(remote))
			io = converse(remote, request, answer);
	}
	remote->untried = false;
	return io;
}

static int lose_worker(struct nj_remote *remote, enum nj_io io)
{
	if (io == NJ_IO_LATE)
		return fail(remote, NVJL_ERROR_TIMEOUT, "did not finish in time");
	if (io == NJ_IO_NO_MEMORY)
		return fail(remote, NVJL_ERROR_OUT_OF_MEMORY,
			    "gave an answer for which memory ran out");
	if (io != NJ_IO_CLOSED)
		return fail(remote, NVJL_ERROR_WORKER_DIED, "gave a garbled answer");
	nj_channel_fate(&remote->worker->channel, &remote->problem);
	return fail(remote, NVJL_ERROR_WORKER_DIED, "");
}

/* The library starts the lines that it prints with marks such as "@E@". */
static void append_lines(struct nj_text *out, const char *text)
{
	if (*text && out->length && out->data[out->length - 1] != '\n')
		nj_text_puts(out, "\n");
	while (*text) {
		size_t length;

		while (text[0] == '@' && text[1] && text[1] != '\n' && text[2] == '@')
			text += 3;
		length = strcspn(text, "\r\n");
		nj_text_append(out, text, length);
		nj_text_puts(out, "\n");
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
}

static void file_logs(struct nj_remote_handle *handle, const struct nj_message *answer, int result)
{
	struct nj_remote *remote = handle->remote;
	struct nj_text *printed = &remote->worker->channel.printed;

	if (printed->length) {
		append_lines(&handle->logs[result ? NJ_PART_ERROR_LOG : NJ_PART_INFO_LOG],
			     printed->data);
		if (!result)
			append_lines(&remote->printed, printed->data);
		nj_text_free(printed);
	}
	for (int log = NJ_PART_ERROR_LOG; log <= NJ_PART_INFO_LOG; log++) {
		if (answer->parts[log].data)
			nj_text_puts(&handle->logs[log], answer->parts[log].data);
	}
}

static int ask_locked(struct nj_remote_handle *handle, const struct nj_message *request,
		      struct nj_message *answer)
{
	struct nj_remote *remote = handle->remote;
	struct nj_worker *worker = remote->worker;
	bool is_first = handle == remote->handles && !handle->number;
	enum nj_io io;
	int result;

	if (!is_first && remote->generation != worker->generation)
		return fail(remote, NVJL_ERROR_WORKER_DIED,
			    "was ended by another job that shared its worker");
	io = is_first ? converse_anew(remote, request, answer) : converse(remote, request, answer);
	if (remote->failure)
		return remote->failure;

	result = io ? lose_worker(remote, io) : answer->value;
	file_logs(handle, answer, result);
	if (io)
		nj_worker_stop(worker);
	else if (result && request->kind != NJ_ASK_DRIVER)
		worker->spoiled = true;
	return result;
}

/* The rest take the lock themselves. */

static void hold_output(struct nj_remote_handle *handle, enum nj_function function,
			struct nj_message *answer)
{
	nj_free((void *)handle->output.data);
	handle->output_function = function;
	handle->output.size = answer->parts[NJ_PART_OUTPUT].size;
	handle->output.data = nj_message_take(answer, NJ_PART_OUTPUT);
}

int nj_remote_ask(struct nj_remote_handle *handle, struct nj_message request)
{
	struct nj_remote *remote = handle->remote;
	struct nj_message answer = { 0 };
	int result;

	if (remote->failure)
		return remote->failure;
	if (nj_worker_is_inherited(remote->worker))
		return fail(remote, NVJL_ERROR_WORKER_DIED,
			    "stayed with the parent of this forked process");

	request.handle = handle->number;
	nj_worker_lock(remote->worker);
	result = ask_locked(handle, &request, &answer);
	nj_worker_unlock(remote->worker);

	if (request.kind == NJ_ASK_CREATE)
		handle->number = answer.handle;
	else if (request.kind == NJ_ASK_COMPLETE)
		hold_output(handle, NJ_FN_GetLinkedCubin, &answer);
	else if (request.kind == NJ_ASK_OUTPUT)
		hold_output(handle, (enum nj_function)request.value, &answer);
	nj_message_free(&answer);
	return result;
}

/* Needs the lock, if @connected. Nothing waits for the worker to do it. */
static void drop_handle(struct nj_remote_handle *handle, bool connected)
{
	struct nj_worker *worker = handle->remote->worker;
	struct nj_message request = { NJ_ASK_DESTROY, .handle = handle->number };

	if (connected && handle->number && handle->remote->generation == worker->generation) {
		worker->channel.deadline = nj_now() + NJ_IDLE_SECONDS;
		if (nj_message_send(&worker->channel.stream, &request))
			nj_worker_stop(worker);
	}
	for (size_t log = 0; log < NJ_COUNT(handle->logs); log++)
		nj_text_free(&handle->logs[log]);
	nj_free((void *)handle->output.data);
	*handle = (struct nj_remote_handle){ 0 };
}

void nj_remote_drop(struct nj_remote_handle *handle)
{
	struct nj_worker *worker = handle->remote->worker;
	bool connected = !nj_worker_is_inherited(worker);

	if (connected)
		nj_worker_lock(worker);
	drop_handle(handle, connected);
	if (connected)
		nj_worker_unlock(worker);
}

struct nj_remote *nj_remote_open(const struct nj_launch *launch, unsigned release)
{
	struct nj_remote *remote = malloc(sizeof(*remote));
	struct nj_worker *worker = remote ? nj_worker_take(launch) : NULL;

	if (!worker) {
		free(remote);
		return NULL;
	}
	*remote = (struct nj_remote){ worker, .release = release };
	nj_worker_lock(worker);
	attach(remote);
	nj_worker_unlock(worker);
	return remote;
}

void nj_remote_close(struct nj_remote *remote)
{
	struct nj_worker *worker = remote->worker;
	bool connected = !nj_worker_is_inherited(worker);

	/* A handle that is still here is one that the library would crash to destroy. */
	for (size_t i = 0; i < NJ_COUNT(remote->handles); i++) {
		if (remote->handles[i].remote)
			drop_handle(&remote->handles[i], false);
	}
	if (connected) {
		nj_worker_lock(worker);
		worker->spoiled |= remote->distrusted && remote->generation == worker->generation;
		nj_worker_give_back(worker);
		nj_worker_unlock(worker);
	}
	nj_text_free(&remote->problem);
	nj_text_free(&remote->printed);
	free(remote);
}

bool nj_remote_is_adrift(struct nj_remote *remote)
{
	bool adrift;

	if (remote->failure)
		return false;
	if (nj_worker_is_inherited(remote->worker))
		return true;
	nj_worker_lock(remote->worker);
	adrift = remote->generation != remote->worker->generation;
	nj_worker_unlock(remote->worker);
	return adrift;
}

unsigned nj_remote_driver_release(struct nj_remote *remote)
{
	int release;

	remote->handles[0].remote = remote;
	release = nj_remote_ask(remote->handles, (struct nj_message){ .kind = NJ_ASK_DRIVER });
	return remote->failure ? 0 : (unsigned)release;
}
