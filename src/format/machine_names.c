#include "format/machine_names.h"

#include "base/name_list.h"

static const char machines[] =
    "None|WE32100|Sparc|Intel 80386|MC68000|MC88000|Intel MCU|Intel 80860|MIPS R3000|"
    "IBM System/370|MIPS R4000 big-endian|15=HPPA|18=Sparc v8+|20=PowerPC|PowerPC64|IBM S/390|SPU|"
    "40=ARM|42=Renesas / SuperH SH|Sparc v9|Siemens Tricore|ARC|Renesas H8/300|Renesas H8/300H|"
    "Renesas H8S|Renesas H8/500|Intel IA-64|52=Motorola Coldfire|62=Advanced Micro Devices X86-64|"
    "75=Digital VAX|83=Atmel AVR 8-bit microcontroller|87=Renesas V850|92=OpenRISC 1000|ARCompact|"
    "Tensilica Xtensa Processor|105=Texas Instruments msp430 microcontroller|"
    "Analog Devices Blackfin|113=Altera Nios II|164=QUALCOMM DSP6 Processor|173=Renesas RX|"
    "180=Intel L1OM|Intel K1OM|183=AArch64|189=Xilinx MicroBlaze|NVIDIA CUDA architecture|"
    "195=ARCv2|197=Renesas RL78|220=Zilog Z80|224=AMD GPU|243=RISC-V|247=Linux BPF|252=C-SKY|"
    "258=LoongArch|0x9026=Alpha";

lode_string find_machine_name(uint16_t machine)
{
    return name_list_find(machines, machine);
}
