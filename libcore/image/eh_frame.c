/*
 * Function ranges from .eh_frame, which stripping leaves in place because exceptions need it.
 * libdw splits the section into entries but does not decode their addresses.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "image/function_sources.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* Bytes of the file together with the VA that they are loaded at. */
struct region {
	const struct binary *binary;
	struct cursor bytes;
	uint64_t va;
};

static uint64_t read_value(const struct binary *binary, struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return cursor_word(cursor, binary->word_size);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static uint64_t read_address(const struct region *region, struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = region->va + (uint64_t)(cursor->position - region->bytes.position);
	uint64_t value = read_value(region->binary, cursor, encoding);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & BASE_MASK)
		cursor_fail(cursor);
	return value;
}

/* How the descriptions that share this common entry encode their addresses. */
static uint8_t address_encoding(const struct binary *binary, const Dwarf_CIE *common)
{
	struct cursor data = cursor_over(common->augmentation_data, common->augmentation_data_size,
					 binary->is_big_endian);

	for (const char *letter = common->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'L')
			cursor_u8(&data);
		if (*letter == 'P')
			read_value(binary, &data, cursor_u8(&data));
	}
	return DW_EH_PE_absptr;
}

/* For a file that lost its section headers too, the way that the runtime's unwinder takes. */
static struct region find_through_program_header(const struct binary *binary)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type != PT_GNU_EH_FRAME)
			continue;

		struct region index = { binary, binary_cursor_at(binary, header.p_vaddr),
					header.p_vaddr };
		struct cursor fields = index.bytes;
		const uint8_t *version_and_encodings = cursor_take(&fields, 4);
		uint64_t va = version_and_encodings ?
				      read_address(&index, &fields, version_and_encodings[1]) :
				      0;

		if (!fields.overrun)
			return (struct region){ binary, binary_cursor_at(binary, va), va };
	}
	return (struct region){ binary, cursor_over(NULL, 0, false), 0 };
}

static void add_range(const struct region *section, const Dwarf_FDE *description, uint8_t encoding,
		      function_vector *ranges)
{
	const struct binary *binary = section->binary;
	struct cursor fields =
		cursor_over(description->start, (size_t)(description->end - description->start),
			    binary->is_big_endian);
	uint64_t start = read_address(section, &fields, encoding);
	uint64_t size = read_value(binary, &fields, encoding);

	/* Linkers leave the descriptions of discarded functions behind, pointing at no code. */
	if (!fields.overrun && start && binary_va_to_offset(binary, start) != NO_ADDRESS &&
	    binary_va_to_offset(binary, start + size - 1) != NO_ADDRESS)
		vector_push(ranges, (struct function){ start, start + size, NULL,
						       NAME_SOURCE_EH_FRAME, 0 });
}

void eh_frame_collect_ranges(const struct binary *binary, function_vector *ranges)
{
	GElf_Shdr header;
	struct region section =
		binary_section_named(binary, ".eh_frame", &header) ?
			(struct region){ binary, binary_section_cursor(binary, &header),
					 header.sh_addr } :
			find_through_program_header(binary);
	Elf_Data data = { .d_buf = (void *)section.bytes.position,
			  .d_size = cursor_remaining(&section.bytes) };
	CLEANUP(id_map_deinit) struct id_map encodings = { 0 };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	for (Dwarf_Off offset = 0;
	     dwarf_next_cfi(binary->bytes, &data, true, offset, &next, &entry) == 0;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			id_map_put(&encodings, offset, address_encoding(binary, &entry.cie));
			continue;
		}

		uint32_t encoding = id_map_get(&encodings, entry.fde.CIE_pointer);

		if (encoding != NO_ID)
			add_range(&section, &entry.fde, (uint8_t)encoding, ranges);
	}
}
