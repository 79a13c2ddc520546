/* SPDX-License-Identifier: MIT */
/* Reads a ZIP archive. The records and their offsets are those of PKWARE's APPNOTE, part 4.3. */
#include "cli/inspect/zip.h"

#include "cli/inspect/inflate.h"

#define MAX_MEMBER (UINT64_C(4) << 30)
#define MAX_COMMENT 65535

enum {
	LOCAL_SIZE = 30,
	ENTRY_SIZE = 46,
	END_SIZE = 22,
	END64_SIZE = 56,
	LOCATOR64_SIZE = 20,
};

struct archive {
	const unsigned char *data;
	size_t size;
	uint64_t next;	    /* the offset of the directory's next entry */
	uint64_t count;	    /* of the entries left */
	uint64_t unclaimed; /* bytes that are no member's yet */
};

/* The record of @size bytes at @offset, if it is there and has the signature "PK" + @type. */
static const unsigned char *record(const struct archive *archive, uint64_t offset, size_t size,
				   const char *type)
{
	if (!nj_within(offset, size, archive->size) ||
	    memcmp(archive->data + offset, "PK", 2) != 0 ||
	    memcmp(archive->data + offset + 2, type, 2) != 0)
		return NULL;
	return archive->data + offset;
}

bool zip_is_archive(const unsigned char *data, size_t size)
{
	return record(&(struct archive){ data, .size = size }, 0, 4, "\3\4");
}

static bool find_directory(struct archive *archive)
{
	const unsigned char *end = NULL;
	const unsigned char *locator;

	for (size_t back = END_SIZE;
	     !end && back <= archive->size && back <= END_SIZE + MAX_COMMENT; back++)
		end = record(archive, archive->size - back, END_SIZE, "\5\6");
	if (!end)
		return false;
	archive->count = nj_u16(end + 10);
	archive->next = nj_u32(end + 16);

	locator = record(archive, (size_t)(end - archive->data) - LOCATOR64_SIZE, LOCATOR64_SIZE,
			 "\6\7");
	end = locator ? record(archive, nj_u64(locator + 8), END64_SIZE, "\6\6") : NULL;
	if (end) {
		archive->count = nj_u64(end + 32);
		archive->next = nj_u64(end + 48);
	}
	return true;
}

/* Each of an entry's three numbers that is all ones stands in its extra field of type 1. */
static void widen(uint64_t numbers[3], const unsigned char *extra, size_t size)
{
	size_t at = 0;

	while (at + 4 <= size && nj_u16(extra + at) != 1)
		at += 4U + nj_u16(extra + at + 2);
	at += 4;
	for (int i = 0; i < 3; i++) {
		if (numbers[i] == UINT32_MAX && at + 8 <= size) {
			numbers[i] = nj_u64(extra + at);
			at += 8;
		}
	}
}

static const char *problem_of(const struct zip_member *member, unsigned flags, unsigned method)
{
	if (flags & 1)
		return "is encrypted";
	if (method && !member->deflated)
		return "is compressed with another method than deflate";
	if (member->size > MAX_MEMBER)
		return "is too large (the limit is 4 GiB)";
	if (member->size > member->packed_size * (member->deflated ? INFLATE_MAX_RATIO : 1))
		return "is damaged";
	return NULL;
}

static bool read_entry(struct archive *archive, struct zip_member *member)
{
	const unsigned char *entry = record(archive, archive->next, ENTRY_SIZE, "\1\2");
	const unsigned char *local;
	uint64_t numbers[3]; /* size, packed size, offset */
	size_t name_length;
	uint64_t start;

	if (!entry)
		return false;
	name_length = nj_u16(entry + 28);
	archive->next += ENTRY_SIZE + name_length + nj_u16(entry + 30) + nj_u16(entry + 32);
	if (archive->next > archive->size)
		return false;

	numbers[0] = nj_u32(entry + 24);
	numbers[1] = nj_u32(entry + 20);
	numbers[2] = nj_u32(entry + 42);
	widen(numbers, entry + ENTRY_SIZE + name_length, nj_u16(entry + 30));
	local = record(archive, numbers[2], LOCAL_SIZE, "\3\4");
	if (!local)
		return false;

	/* Members that share their bytes could make a small archive take hours. */
	start = numbers[2] + LOCAL_SIZE + nj_u16(local + 26) + nj_u16(local + 28);
	if (!nj_within(start, numbers[1], archive->size) || numbers[1] > archive->unclaimed)
		return false;
	archive->unclaimed -= numbers[1];

	*member = (struct zip_member){
		.name = (const char *)entry + ENTRY_SIZE,
		.name_length = name_length,
		.size = numbers[0],
		.packed = archive->data + start,
		.packed_size = numbers[1],
		.deflated = nj_u16(entry + 10) == 8,
		.checksum = nj_u32(entry + 16),
	};
	member->problem = problem_of(member, nj_u16(entry + 8), nj_u16(entry + 10));
	return true;
}

bool zip_each(const unsigned char *data, size_t size, zip_member_fn *fn, void *context)
{
	struct archive archive = { data, size, .unclaimed = size };
	struct zip_member member;

	if (!find_directory(&archive))
		return false;
	for (; archive.count && read_entry(&archive, &member); archive.count--)
		fn(context, &member);
	return !archive.count;
}

/* CRC-32, as gzip and PNG also have it. */
static uint32_t checksum(const unsigned char *data, size_t size)
{
	static uint32_t table[256];
	uint32_t sum = UINT32_MAX;

	for (uint32_t byte = 0; !table[255]; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	for (size_t i = 0; i < size; i++)
		sum = sum >> 8 ^ table[(sum ^ data[i]) & 255];
	return ~sum;
}

bool zip_unpack(const struct zip_member *member, unsigned char *out, size_t size)
{
	if (!member->deflated)
		memcpy(out, member->packed, size);
	else if (inflate_into(member->packed, member->packed_size, out, size) != size)
		return false;
	return size < member->size || checksum(out, size) == member->checksum;
}
