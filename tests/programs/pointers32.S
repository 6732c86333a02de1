/* An i386 program with no libc, whose calls take pointers. */
	.globl _start
_start:	mov $106, %eax /* stat("/", status) */
	mov $root, %ebx
	mov $status, %ecx
	int $0x80
	mov $4, %eax /* write(1, "/", 1) */
	mov $1, %ebx
	mov $root, %ecx
	mov $1, %edx
	int $0x80
	mov $1, %eax /* exit(0) */
	xor %ebx, %ebx
	int $0x80

	.section .rodata
root:	.asciz "/"
	.lcomm status, 256
