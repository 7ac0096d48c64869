# Calls through registers, for the static call graph. Never run.
.macro function name
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
.endm
.macro end name
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
function main
end main
function first
end first
function second
end second
function other
end other

# In these, the register can hold only one function.

function in_loop
	mov first@GOTPCREL(%rip), %rbx
	jmp 2f
	nop
1:	call *%rbx
2:	dec %r12
	jnz 1b
end in_loop

function by_lea
	lea first(%rip), %r13
	call other
	call *%r13
end by_lea

function copied_for_tail_call
	mov first@GOTPCREL(%rip), %rbx
	mov %rbx, %rax
	pop %rbx
	jmp *%rax
end copied_for_tail_call

function imported
	mov getppid@GOTPCREL(%rip), %rbx
	call *%rbx
end imported

.macro switch table
	lea \table(%rip), %rcx
	movslq (%rcx,%rdi,4), %rax
	add %rcx, %rax
	jmp *%rax
	.section .rodata
\table:	.long 1f - \table, 2f - \table
	.text
.endm

function through_switch
	mov first@GOTPCREL(%rip), %rbx
	switch .Lsame_cases
1:	ret
2:	call *%rbx
end through_switch

# In these, it can hold something else.

function two_paths
	mov second@GOTPCREL(%rip), %rbx
	test %edi, %edi
	jz 1f
	mov first@GOTPCREL(%rip), %rbx
1:	call *%rbx
end two_paths

function changed_in_loop
	mov first@GOTPCREL(%rip), %rbx
1:	call *%rbx
	cmovz %rax, %rbx
	jnz 1b
end changed_in_loop

function changed_in_case
	switch .Lother_cases
1:	mov first@GOTPCREL(%rip), %rbx
2:	call *%rbx
end changed_in_case

function one_byte_changed
	mov first@GOTPCREL(%rip), %rbx
	mov $1, %bh
	call *%rbx
end one_byte_changed

function lost_in_call
	mov first@GOTPCREL(%rip), %rax
	call other
	call *%rax
end lost_in_call

function half_loaded
	mov first@GOTPCREL(%rip), %ebx
	call *%rbx
end half_loaded

	.section .note.GNU-stack, "", @progbits
