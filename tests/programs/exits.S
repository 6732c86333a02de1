/* Code whose exits, loops and cheap places are at known offsets, which the comments give. */
	.macro function name
	.p2align 4
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text
#ifdef __x86_64__
function over_data
	jmp 1f
	.byte 0xc3, 0xe9, 0xc3
1:	ret			/* 5 */
end over_data

function table_in_text
	lea 1f(%rip), %rdx
	movzbl (%rdx,%rdi), %eax
	add %rdx, %rax
	jmp *%rax
1:	.byte 0xc3, 0x90	/* 16 */
	ret
end table_in_text

function computed_jump
	lea 1f(%rip), %rdx
	add %rdi, %rdx
	notrack jmp *%rdx
1:	ret			/* 13 */
	ret			/* 14 */
end computed_jump

function into_an_instruction
	je 1f + 1
1:	mov $0xc3, %al		/* 2 */
	ret
end into_an_instruction

function past_a_lock
	je 1f
	lock
1:	incl (%rdi)
	ret			/* 5 */
end past_a_lock

function runs_on
	xor %eax, %eax
end runs_on

function conditional_tail
	jne over_data
	rep ret			/* 2 */
end conditional_tail

function ping
	jne pong
	ret			/* 2 */
end ping

function pong
	jne ping
	ret			/* 2 */
end pong

function switch_in_frame
	push %rbx
	.cfi_def_cfa_offset 16
	jmp *(%rdi)
	pop %rbx
	.cfi_def_cfa_offset 8
	jmp *(%rsi)		/* 4 */
end switch_in_frame

function loops
	mov (%rdi), %rdi
	test %rdi, %rdi
	jne loops		/* 6 */
	vzeroupper
	ret			/* 11 */
end loops

function calls
	call *%rdi
	mov $0xd7ffd7ff, %eax	/* 2; each half of the number reads as that call */
	ret
end calls

function to_a_push
	endbr64
	push %rbp		/* 4 */
	pop %rbp
	ret
end to_a_push

function spills
	sub $24, %rsp
	mov %rdi, 8(%rsp)
	mov %fs:40, %rax
	call calls		/* 18 */
end spills

function changes_rsi
	mov %edi, %esi
	push %rbx		/* 2 */
end changes_rsi

function changes_dh
	mov $1, %dh
	push %rbx		/* 2 */
end changes_dh

function may_fault
	mov (%rdi), %rax
	push %rbx
end may_fault

function stores_above
	mov %eax, -2(%rsp)
	push %rbx
end stores_above

function aligns
	and $-32, %rsp
	push %rbx
end aligns

function releases
	add $8, %rsp
	jmp calls		/* 4 */
end releases

function loops_between
	xor %eax, %eax
1:	inc %eax
	jne 1b
	ret
end loops_between

function enters_next
	jmp 1f
end enters_next

function is_entered
	mov %rdi, %rax
1:	push %rbx
	ud2
end is_entered

#elif defined __aarch64__
	.arch armv8.3-a
function signed_return
	paciasp
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	ldp x29, x30, [sp], 32	/* 8 */
	.cfi_def_cfa_offset 0
	retaa
end signed_return

function signed_leaf
	paciasp
	retaa			/* 4 */
end signed_leaf

function with_veneer
	b 2f
1:	ret			/* 4 */
end with_veneer
2:	ldr x0, [x0]
	b 1b

#elif defined __powerpc64__
function if_equal
	beqlr 7
	blr
end if_equal

function unless_less
	bgelr 0
	blr
end unless_less

function if_counted_out
	bdzlr
	blr
end if_counted_out

#elif defined __s390x__
	.machine z10
function if_equal
	ber %r14
	br %r14
end if_equal

function unless_less
	bnlr %r14
	br %r14
end unless_less

function if_less_than_minus_one
	cibl %r2, -1, 0(%r14)
	br %r14
end if_less_than_minus_one

function if_not_below
	clgrbhe %r2, %r3, 0(%r14)
	br %r14
end if_not_below
#endif
	.section .note.GNU-stack, "", @progbits
