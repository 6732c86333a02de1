#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/cursor.h"

/* Nested DW_CFA_remember_state. Compilers use one level. */
#define MAX_REMEMBERED_ROWS 8
/* A CIE is read anew for each FDE, so its size must not grow with the file's. */
#define MAX_CIE_SIZE 4096

/* What a group of FDEs has in common. */
/* Newer than the oldest dwarf.h that is supported. */
enum { CFA_AARCH64_SET_RA_STATE = 0x2b, CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c };

struct cie {
	uint64_t code_factor, data_factor, return_column;
	uint8_t pointer_encoding;
	bool has_augmentation_data, has_handlers, signal_frame;
	struct cursor program;
};

/* Describes one run of code. */
struct fde {
	struct cie cie;
	uint64_t start, size;
	uint64_t next_offset; /* in the section */
	struct cursor program;
};

static uint64_t read_encoded(const struct cfi *cfi, struct cursor *c, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return cursor_unsigned(c, cfi->word_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		c->failed = true;
		return 0;
	}
}

static uint64_t read_pointer(const struct cfi *cfi, const struct cfi_section *section,
			     struct cursor *c, uint8_t encoding)
{
	if (c->failed)
		return 0;
	uint64_t here = section->address + (uint64_t)(c->at - section->bytes.at);
	uint64_t value = read_encoded(cfi, c, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & 0xf0)
		c->failed = true;
	return low_bits(value, cfi->word_size * 8U);
}

/* A CIE or an FDE. */
struct entry {
	struct cursor body;
	bool is_cie;
	uint64_t cie_offset, next_offset;
};

static bool read_entry(const struct cfi *cfi, uint64_t offset, struct entry *out)
{
	struct cursor c = cursor_over(cfi->frames.bytes, cfi->swap);
	cursor_take(&c, offset, 1);
	uint64_t size = cursor_u32(&c);
	bool wide = size == UINT32_MAX;
	if (wide)
		size = cursor_u64(&c);
	uint64_t id_offset = cfi->frames.bytes.size - c.left;
	out->body = cursor_part(&c, size);
	out->next_offset = id_offset + size;

	unsigned id_size = wide && !cfi->is_eh_frame ? 8 : 4;
	uint64_t id = cursor_unsigned(&out->body, id_size);
	out->is_cie = id == (cfi->is_eh_frame ? 0 : low_bits(UINT64_MAX, id_size * 8));
	out->cie_offset = cfi->is_eh_frame ? id_offset - id : id;
	return !out->body.failed;
}

static bool read_augmentation(const struct cfi *cfi, const char *letters, struct cursor data,
			      struct cie *cie)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'P')
			read_encoded(cfi, &data, cursor_u8(&data));
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			cie->signal_frame = true;
	}
	return !data.failed;
}

static bool read_cie(const struct cfi *cfi, uint64_t offset, struct cie *out)
{
	struct entry entry;
	if (!read_entry(cfi, offset, &entry) || !entry.is_cie || entry.body.left > MAX_CIE_SIZE)
		return false;
	struct cursor *c = &entry.body;
	uint8_t version = cursor_u8(c);
	const char *letters = cursor_string(c);
	if (version >= 4)
		cursor_take(c, 2, 1); /* the sizes of an address and of a segment selector */
	*out = (struct cie){ .has_augmentation_data = letters[0] == 'z' };
	out->code_factor = cursor_uleb(c);
	out->data_factor = (uint64_t)cursor_sleb(c);
	out->return_column = version == 1 ? cursor_u8(c) : cursor_uleb(c);
	struct cursor data = cursor_part(c, out->has_augmentation_data ? cursor_uleb(c) : 0);
	out->program = *c;
	out->has_handlers = strchr(letters, 'L');
	return read_augmentation(cfi, letters, data, out) && out->return_column < CFI_COLUMNS;
}

static bool read_fde(const struct cfi *cfi, struct entry *entry, struct fde *out)
{
	if (entry->is_cie || !read_cie(cfi, entry->cie_offset, &out->cie))
		return false;
	struct cursor *c = &entry->body;
	out->next_offset = entry->next_offset;
	out->start = read_pointer(cfi, &cfi->frames, c, out->cie.pointer_encoding);
	out->size = read_encoded(cfi, c, out->cie.pointer_encoding);
	if (out->cie.has_augmentation_data)
		cursor_take(c, cursor_uleb(c), 1);
	out->program = *c;
	return !c->failed;
}

/* Returns the address of .eh_frame. Linkers write the table in one encoding only. */
static uint64_t read_header(const struct cfi *cfi, struct bytes *table)
{
	struct cursor c = cursor_over(cfi->header.bytes, cfi->swap);
	c.failed = cursor_u8(&c) != 1;
	uint8_t address_encoding = cursor_u8(&c);
	uint8_t count_encoding = cursor_u8(&c);
	uint8_t table_encoding = cursor_u8(&c);
	uint64_t address = read_pointer(cfi, &cfi->header, &c, address_encoding);
	if (c.failed)
		return 0;
	uint64_t count = read_pointer(cfi, &cfi->header, &c, count_encoding);
	const uint8_t *at = cursor_take(&c, count, 8);
	if (at && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		*table = (struct bytes){ at, count * 8 };
	return address;
}

uint64_t cfi_frames_address(const struct cfi *cfi)
{
	struct bytes table;
	return read_header(cfi, &table);
}

static int compare_entries(const struct cfi_entry *a, const struct cfi_entry *b)
{
	return COMPARE(a->start, b->start);
}

DEFINE_SORT(sort_entries, struct cfi_entry, compare_entries)

static void make_index(struct cfi *cfi)
{
	cfi->indexed = true;
	read_header(cfi, &cfi->table);
	if (cfi->table.size)
		return;
	struct entry entry;
	for (uint64_t offset = 0; read_entry(cfi, offset, &entry); offset = entry.next_offset) {
		struct fde fde;
		/* A linker leaves the entries of dropped functions at address 0. */
		if (read_fde(cfi, &entry, &fde) && fde.start && fde.size)
			vec_push(&cfi->entries, (struct cfi_entry){ fde.start, offset });
	}
	sort_entries(cfi->entries.at, cfi->entries.count);
}

static struct cfi_entry index_entry(const struct cfi *cfi, size_t index)
{
	if (!cfi->table.size)
		return cfi->entries.at[index];
	struct cursor c = cursor_over((struct bytes){ cfi->table.at + index * 8, 8 }, cfi->swap);
	uint64_t start = cfi->header.address + read_encoded(cfi, &c, DW_EH_PE_sdata4);
	uint64_t where = cfi->header.address + read_encoded(cfi, &c, DW_EH_PE_sdata4);
	return (struct cfi_entry){ start, where - cfi->frames.address };
}

static bool find_fde(struct cfi *cfi, uint64_t address, struct fde *out)
{
	if (!cfi->indexed)
		make_index(cfi);
	size_t count = cfi->table.size ? cfi->table.size / 8 : cfi->entries.count;
	size_t after = PARTITION_POINT(i, count, index_entry(cfi, i).start <= address);
	struct entry entry;
	return after && read_entry(cfi, index_entry(cfi, after - 1).offset, &entry) &&
	       read_fde(cfi, &entry, out) && address - out->start < out->size;
}

bool cfi_extent_at(struct cfi *cfi, uint64_t address, struct cfi_extent *out)
{
	struct fde fde;
	struct entry next;
	if (!find_fde(cfi, address, &fde))
		return false;
	*out = (struct cfi_extent){ fde.start, fde.size, fde.cie.has_handlers };
	if (read_entry(cfi, fde.next_offset, &next) && read_fde(cfi, &next, &fde))
		out->next_start = fde.start;
	return true;
}

/* Runs the instructions of a CIE and an FDE, up to one address. */
struct interpreter {
	const struct cfi *cfi;
	const struct cie *cie;
	struct cursor c;
	uint64_t location;
	struct cfi_row *row;
	struct cfi_row *initial; /* as the CIE left it */
	struct cfi_row *remembered;
	size_t remembered_count;
};

static int32_t narrow(struct interpreter *in, uint64_t number)
{
	in->c.failed |= (int64_t)number != (int32_t)number;
	return (int32_t)number;
}

static uint64_t read_factored(struct interpreter *in, bool is_signed)
{
	uint64_t number = is_signed ? (uint64_t)cursor_sleb(&in->c) : cursor_uleb(&in->c);
	return number * in->cie->data_factor;
}

static void set_save(struct interpreter *in, uint64_t column, enum save_kind kind, uint64_t number)
{
	if (column < CFI_COLUMNS)
		in->row->saves[column] =
			(struct save){ .kind = kind, .number = narrow(in, number) };
}

static void set_expression(struct interpreter *in, uint64_t column, enum save_kind kind)
{
	struct bytes expression = cursor_bytes(&in->c, cursor_uleb(&in->c));
	set_save(in, column, kind, expression.size);
	if (column < CFI_COLUMNS)
		in->row->saves[column].expression = expression.at;
}

static void restore(struct interpreter *in, uint64_t column)
{
	if (column < CFI_COLUMNS)
		in->row->saves[column] = in->initial->saves[column];
}

/* The instructions whose first operand is a column; false for any other. */
static bool run_on_column(struct interpreter *in, uint8_t op)
{
	uint64_t column = cursor_uleb(&in->c);
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_save(in, column, SAVE_AT_OFFSET,
			 read_factored(in, op == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_save(in, column, SAVE_AT_OFFSET, -read_factored(in, false));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_save(in, column, SAVE_IS_OFFSET, read_factored(in, op == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		restore(in, column);
		return true;
	case DW_CFA_undefined:
		set_save(in, column, SAVE_UNDEFINED, 0);
		return true;
	case DW_CFA_same_value:
		set_save(in, column, SAVE_UNCHANGED, 0);
		return true;
	case DW_CFA_register:
		set_save(in, column, SAVE_IN_REGISTER, cursor_uleb(&in->c));
		return true;
	case DW_CFA_expression:
		set_expression(in, column, SAVE_AT_EXPRESSION);
		return true;
	case DW_CFA_val_expression:
		set_expression(in, column, SAVE_IS_EXPRESSION);
		return true;
	default:
		return false;
	}
}

static void read_cfa_register(struct interpreter *in)
{
	uint64_t reg = cursor_uleb(&in->c);
	in->row->cfa.reg = (uint8_t)MIN(reg, ARCH_NO_REG);
	in->row->cfa.expression = (struct bytes){ 0 };
}

static bool run_extended(struct interpreter *in, uint8_t op)
{
	struct cursor *c = &in->c;
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* every return address is masked, signed or not */
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
		return true;
	case CFA_AARCH64_SET_RA_STATE:
		cursor_uleb(c);
		cursor_sleb(c);
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb(c);
		return true;
	case DW_CFA_set_loc:
		in->location =
			read_pointer(in->cfi, &in->cfi->frames, c, in->cie->pointer_encoding);
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		in->location +=
			cursor_unsigned(c, 1U << (op - DW_CFA_advance_loc1)) * in->cie->code_factor;
		return true;
	case DW_CFA_remember_state:
		if (in->remembered_count == MAX_REMEMBERED_ROWS)
			return false;
		in->remembered[in->remembered_count++] = *in->row;
		return true;
	case DW_CFA_restore_state:
		if (!in->remembered_count)
			return false;
		*in->row = in->remembered[--in->remembered_count];
		return true;
	case DW_CFA_def_cfa:
		read_cfa_register(in);
		FALLTHROUGH;
	case DW_CFA_def_cfa_offset:
		in->row->cfa.offset = narrow(in, cursor_uleb(c));
		return true;
	case DW_CFA_def_cfa_sf:
		read_cfa_register(in);
		FALLTHROUGH;
	case DW_CFA_def_cfa_offset_sf:
		in->row->cfa.offset = narrow(in, read_factored(in, true));
		return true;
	case DW_CFA_def_cfa_register:
		read_cfa_register(in);
		return true;
	case DW_CFA_def_cfa_expression:
		in->row->cfa.expression = cursor_bytes(c, cursor_uleb(c));
		return in->row->cfa.expression.size > 0;
	default:
		return run_on_column(in, op);
	}
}

static bool run(struct interpreter *in, struct cursor program, uint64_t address)
{
	in->c = program;
	while (in->c.left && !in->c.failed && in->location <= address) {
		uint8_t op = cursor_u8(&in->c), operand = op & 0x3f;
		if (op - operand == DW_CFA_advance_loc)
			in->location += operand * in->cie->code_factor;
		else if (op - operand == DW_CFA_offset)
			set_save(in, operand, SAVE_AT_OFFSET, read_factored(in, false));
		else if (op - operand == DW_CFA_restore)
			restore(in, operand);
		else if (!run_extended(in, op))
			return false;
	}
	return !in->c.failed;
}

bool cfi_row_at(struct cfi *cfi, uint64_t address, struct cfi_row *out)
{
	struct fde fde;
	if (!find_fde(cfi, address, &fde))
		return false;
	*out = (struct cfi_row){
		.cfa.reg = ARCH_NO_REG,
		.return_column = (uint8_t)fde.cie.return_column,
		.signal_frame = fde.cie.signal_frame,
	};
	struct cfi_row initial = *out, remembered[MAX_REMEMBERED_ROWS];
	struct interpreter in = {
		.cfi = cfi,
		.cie = &fde.cie,
		.location = fde.start,
		.row = out,
		.initial = &initial,
		.remembered = remembered,
	};
	if (!run(&in, fde.cie.program, address))
		return false;
	initial = *out;
	return run(&in, fde.program, address);
}

void cfi_drop(struct cfi *cfi)
{
	cfi_entries_drop(&cfi->entries);
}
