#include "textflag.h"

// socket(AF_INET, SOCK_DGRAM, 0), by its 32-bit number.
TEXT ·udpSocketByInt80(SB), NOSPLIT, $0-4
	MOVL $359, AX
	MOVL $2, BX
	MOVL $2, CX
	MOVL $0, DX
	INT  $0x80
	MOVL AX, ret+0(FP)
	RET
