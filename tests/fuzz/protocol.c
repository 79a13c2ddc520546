/* SPDX-License-Identifier: MIT */
/* What a worker or its caller may be sent. Each message that is read must go out again the same. */
#include "worker/protocol.h"
#include "fuzz.h"
#include "loader/base/text.h"

struct memory {
	struct nj_stream stream;
	const uint8_t *data;
	size_t size;
	size_t read;
	struct nj_text written;
};

static enum nj_io read_memory(struct nj_stream *stream, void *buffer, size_t size)
{
	struct memory *memory = (struct memory *)stream;

	if (!nj_within(memory->read, size, memory->size))
		return NJ_IO_CLOSED;
	memcpy(buffer, memory->data + memory->read, size);
	memory->read += size;
	return NJ_IO_OK;
}

static enum nj_io write_memory(struct nj_stream *stream, struct nj_bytes *pieces, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (pieces[i].size)
			nj_text_append(&((struct memory *)stream)->written, pieces[i].data,
				       pieces[i].size);
	}
	return NJ_IO_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { { read_memory, write_memory }, .data = data, .size = size };
	struct nj_message message;

	while (nj_message_receive(&memory.stream, &message, 1 << 20) == NJ_IO_OK) {
		const char *option = message.parts[NJ_PART_DATA].data;
		size_t length = 0;

		for (int i = 0; message.kind == NJ_ASK_CREATE && i < message.value; i++)
			length += strlen(option + length) + 1;
		require(message.kind != NJ_ASK_CREATE ||
			length == message.parts[NJ_PART_DATA].size);

		nj_message_send(&memory.stream, &message);
		nj_message_free(&message);
		require(memory.written.length == memory.read &&
			!memcmp(memory.written.data, data, memory.read));
	}
	nj_text_free(&memory.written);
	return 0;
}
