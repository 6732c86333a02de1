/* text/script_hardware.h: the fields of `script` that processors fill in, in perf's words. */
#pragma once

#include "perfdata/record.h"

/* "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A" */
void print_data_source(uint64_t data_src, struct text *out);
void print_registers(const struct arch *arch, const struct sample_regs *regs, struct text *out);
void print_branches(const struct recording *recording, const struct record *sample,
		    struct text *out);
void print_page_size(uint64_t size, struct text *out);
