/* Prints an .xprof or edge store in the form that container_from_sections() takes: a fuzzer's seed.
 */
#include "base/file.h"
#include "base/limits.h"
#include "model/container.h"

int main(int argc, char **argv)
{
	AUTO_VECTOR struct buffer file = { 0 };
	AUTO_VECTOR struct buffer contents = { 0 };

	if (argc != 2 || !succeeded(file_read(argv[1], LIMIT_SECTION_SIZE, &file)))
		return 1;
	for (size_t offset = CONTAINER_MAGIC_SIZE + sizeof(uint32_t); offset < file.count;) {
		const char *start = (const char *)file.items + offset;
		struct span packed = { start, section_packed_size(start) };

		if (section_is(packed, "END ") || !section_unpack(packed, &contents))
			break;

		uint32_t size = htole32((uint32_t)contents.count);

		fwrite(start, 1, SECTION_TAG_SIZE, stdout);
		fwrite(&size, sizeof(size), 1, stdout);
		fwrite(contents.items, 1, contents.count, stdout);
		offset += packed.length;
	}
	return 0;
}
