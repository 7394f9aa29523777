/* A source in GNU syntax, with options that its size chooses. */
#include "fuzz.h"

#include "asm/gas/gas.h"

void fuzz(lode_string input)
{
    gas_options options = {
        .target = input.size % 4 == 0 ? GAS_I386 : GAS_X86_64,
        .generates_lines = input.size % 7 == 0,
        .generates_sframe = input.size % 22 == 1,
    };
    lode_report report = {};
    lode_buffer object = {};
    gas_state *gas = gas_create(&options, &report);
    gas_assemble_file(gas, FUZZ_PATH);
    require(gas_finish(gas, &object) || report.error_count);
    gas_destroy(gas);
    VECTOR_FREE(&object);
    VECTOR_FREE(&report.text);
}
