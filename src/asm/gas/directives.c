#include "asm/gas/directives.h"

#include "asm/core/float.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"

/* ---- Modes ---- */

constexpr int CODE_16_GCC = 17;

static bool run_code(gas_state *gas, int bits)
{
    gas->has_32_bit_stack = bits == CODE_16_GCC;
    gas->mode.bits = (uint8_t)(bits == CODE_16_GCC ? 16 : bits);
    return true;
}

/* syntax = (".intel_syntax" | ".att_syntax") ["prefix" | "noprefix"] */
static bool run_syntax(gas_state *gas, int is_intel)
{
    gas->is_intel = is_intel;
    gas->has_bare_registers = gas_consume_keyword(gas, "noprefix");
    if (!gas->has_bare_registers)
        gas_consume_keyword(gas, "prefix");
    return true;
}

static bool run_altmacro(gas_state *gas, int is_enabled)
{
    gas->has_alternate_macros = is_enabled;
    return true;
}

/* ---- Input and messages ---- */

static bool run_include(gas_state *gas, int)
{
    lode_string name;
    if (!gas_parse_string(gas, &name))
        return false;
    const asm_source *source = gas_open_source(gas, name.data, true);
    if (source)
        gas_run_source(gas, source->path, source->file.contents);
    return source;
}

static bool run_end(gas_state *gas, int)
{
    gas->input.has_ended = true;
    return true;
}

static bool run_message(gas_state *gas, int severity)
{
    lode_string text = STRING("the source reached this directive");
    if (!gas_is_at_end(gas) && !gas_parse_string(gas, &text))
        return false;
    if (severity == SEVERITY_ERROR)
        gas_error(gas, gas->statement, "%.*s", STRING_ARGS(text));
    else if (severity == SEVERITY_WARNING)
        gas_warn(gas, gas->statement, "%.*s", STRING_ARGS(text));
    else
        buffer_format(&gas->printed_text, "%.*s\n", STRING_ARGS(text));
    return true;
}

/* For the directives that cannot change the object. */
static bool skip_operands(gas_state *gas, int)
{
    gas_consume_rest(gas);
    return true;
}

static lode_string get_directive_name(const gas_state *gas)
{
    return (lode_string){gas->statement,
                         (size_t)(gas_skip_class(gas->statement, CHARACTER_NAME) - gas->statement)};
}

static bool reject_stray_end(gas_state *gas, int is_macro)
{
    return gas_error(gas, gas->statement, "'%.*s' has no matching '%s'",
                     STRING_ARGS(get_directive_name(gas)), is_macro ? ".macro" : ".rept");
}

static bool reject_unsupported(gas_state *gas, int)
{
    return gas_error(gas, gas->statement, "the directive '%.*s' is not supported",
                     STRING_ARGS(get_directive_name(gas)));
}

/* ---- The table ---- */

static const gas_directive directives[] = {
    {".byte .dc.b", gas_run_integers, 1},
    {".value .short .word .hword .2byte .dc .dc.w", gas_run_integers, 2},
    {".long .int .4byte .dc.l", gas_run_integers, 4},
    {".quad .8byte", gas_run_integers, 8},
    {".dc.a", gas_run_integers, 0},
    {".octa", gas_run_wide_integers, 16},
    {".uleb128", gas_run_leb128, FRAGMENT_KIND_ULEB128},
    {".sleb128", gas_run_leb128, FRAGMENT_KIND_SLEB128},
    {".ascii", gas_run_strings, 0},
    {".string .asciz .string8", gas_run_strings, 1},
    {".string16", gas_run_strings, 2},
    {".string32", gas_run_strings, 4},
    {".string64", gas_run_strings, 8},
    {".base64", gas_run_base64, 0},
    {".incbin", gas_run_incbin, 0},
    {".hfloat", gas_run_floats, FLOAT_16},
    {".bfloat16", gas_run_floats, FLOAT_BRAIN_16},
    {".float .single .ffloat .dc.s", gas_run_floats, FLOAT_32},
    {".double .dfloat .dc.d", gas_run_floats, FLOAT_64},
    {".tfloat .dc.x", gas_run_floats, FLOAT_80},

    {".align .balign", gas_run_align, 1},
    {".balignw", gas_run_align, 2},
    {".balignl", gas_run_align, 4},
    {".p2align", gas_run_align, ALIGN_BY_POWER | 1},
    {".p2alignw", gas_run_align, ALIGN_BY_POWER | 2},
    {".p2alignl", gas_run_align, ALIGN_BY_POWER | 4},
    {".zero .skip .space .ds.b .dcb.b", gas_run_space, 1},
    {".ds .ds.w .dcb .dcb.w", gas_run_space, 2},
    {".ds.l .dcb.l", gas_run_space, 4},
    {".fill", gas_run_fill, 0},
    {".org", gas_run_org, 0},
    {".nops", gas_run_nops, 0},
    {".nop", gas_run_nop, 0},

    {".section .sect .section.s .sect.s", gas_run_section, false},
    {".pushsection", gas_run_section, true},
    {".popsection", gas_run_popsection, 0},
    {".previous", gas_run_previous, 0},
    {".subsection", gas_run_subsection, 0},
    {".text", gas_run_standard_section, STANDARD_TEXT},
    {".data", gas_run_standard_section, STANDARD_DATA},
    {".bss", gas_run_standard_section, STANDARD_BSS},
    {".struct .offset", gas_run_struct, 0},
    {".attach_to_group", gas_run_attach_to_group, 0},
    {".ident", gas_run_ident, 0},
    {".version", gas_run_version, 0},
    {".reloc", gas_run_reloc, 0},

    {".globl .global .xdef", gas_run_binding, OBJECT_GLOBAL},
    {".weak", gas_run_binding, OBJECT_WEAK},
    {".local", gas_run_binding, OBJECT_LOCAL},
    {".hidden", gas_run_visibility, OBJECT_HIDDEN},
    {".internal", gas_run_visibility, OBJECT_INTERNAL},
    {".protected", gas_run_visibility, OBJECT_PROTECTED},
    {".set .equ", gas_run_set, ASSIGN_VARIABLE},
    {".equiv", gas_run_set, ASSIGN_ONCE},
    {".eqv", gas_run_set, ASSIGN_LAZY},
    {".comm .common", gas_run_common, COMMON_GLOBAL},
    {".lcomm", gas_run_common, COMMON_LOCAL},
    {".largecomm", gas_run_common, COMMON_LARGE},
    {".type", gas_run_type, 0},
    {".size", gas_run_size, 0},
    {".symver", gas_run_symver, 0},
    {".weakref", gas_run_weakref, 0},

    {".file", gas_run_file, 0},
    {".loc", gas_run_loc, 0},
    {".loc_mark_labels", gas_run_loc_mark_labels, 0},
    {".cfi_startproc", gas_run_cfi_startproc, 0},
    {".cfi_endproc", gas_run_cfi_endproc, 0},
    {".cfi_sections", gas_run_cfi_sections, 0},
    {".cfi_def_cfa", gas_run_cfi, CFI_DEFINE_CFA},
    {".cfi_def_cfa_register", gas_run_cfi, CFI_DEFINE_CFA_REGISTER},
    {".cfi_def_cfa_offset", gas_run_cfi, CFI_DEFINE_CFA_OFFSET},
    {".cfi_adjust_cfa_offset", gas_run_cfi, FRAME_ADJUST_CFA_OFFSET},
    {".cfi_offset", gas_run_cfi, CFI_OFFSET},
    {".cfi_val_offset", gas_run_cfi, CFI_VALUE_OFFSET},
    {".cfi_rel_offset", gas_run_cfi, FRAME_RELATIVE_OFFSET},
    {".cfi_register", gas_run_cfi, CFI_REGISTER},
    {".cfi_restore", gas_run_cfi, CFI_RESTORE},
    {".cfi_undefined", gas_run_cfi, CFI_UNDEFINED},
    {".cfi_same_value", gas_run_cfi, CFI_SAME_VALUE},
    {".cfi_remember_state", gas_run_cfi, CFI_REMEMBER_STATE},
    {".cfi_restore_state", gas_run_cfi, CFI_RESTORE_STATE},
    {".cfi_escape", gas_run_cfi, CFI_ESCAPE},
    {".cfi_return_column", gas_run_cfi, FRAME_RETURN_COLUMN},
    {".cfi_signal_frame", gas_run_cfi, FRAME_SIGNAL},
    {".cfi_personality", gas_run_cfi, FRAME_PERSONALITY},
    {".cfi_lsda", gas_run_cfi, FRAME_LSDA},

    {".if .ifne", gas_run_if, OPERATOR_NOT_EQUAL},
    {".ifeq", gas_run_if, OPERATOR_EQUAL},
    {".iflt", gas_run_if, OPERATOR_LESS},
    {".ifle", gas_run_if, OPERATOR_LESS_OR_EQUAL},
    {".ifgt", gas_run_if, OPERATOR_GREATER},
    {".ifge", gas_run_if, OPERATOR_GREATER_OR_EQUAL},
    {".ifdef", gas_run_if, TEST_DEFINED},
    {".ifndef .ifnotdef", gas_run_if, TEST_DEFINED | TEST_NEGATED},
    {".ifb", gas_run_if, TEST_BLANK},
    {".ifnb", gas_run_if, TEST_BLANK | TEST_NEGATED},
    {".ifc", gas_run_if, TEST_SAME_TEXT},
    {".ifnc", gas_run_if, TEST_SAME_TEXT | TEST_NEGATED},
    {".ifeqs", gas_run_if, TEST_SAME_STRING},
    {".ifnes", gas_run_if, TEST_SAME_STRING | TEST_NEGATED},
    {".elseif", gas_run_elseif, OPERATOR_NOT_EQUAL},
    {".else .elsec", gas_run_else, 0},
    {".endif .endc", gas_run_endif, 0},

    {".macro", gas_run_macro, 0},
    {".purgem", gas_run_purgem, 0},
    {".exitm .mexit", gas_run_exitm, 0},
    {".rept .rep", gas_run_rept, 0},
    {".irp .irep", gas_run_irp, false},
    {".irpc .irepc", gas_run_irp, true},
    {".endm", reject_stray_end, true},
    {".endr", reject_stray_end, false},
    {".altmacro", run_altmacro, true},
    {".noaltmacro", run_altmacro, false},

    {".code16", run_code, 16},
    {".code16gcc", run_code, CODE_16_GCC},
    {".code32", run_code, 32},
    {".code64", run_code, 64},
    {".intel_syntax", run_syntax, true},
    {".att_syntax", run_syntax, false},
    {".include", run_include, 0},
    {".end", run_end, 0},
    {".error .err .abort", run_message, SEVERITY_ERROR},
    {".warning", run_message, SEVERITY_WARNING},
    {".print", run_message, SEVERITY_NOTE},
    {".extern .addrsig .addrsig_sym .noopt .operand_check .sse_check .att_mnemonic "
     ".disallow_index_reg "
     ".list .nolist .eject .page .nopage .psize .title .ttl .sbttl .func .endfunc",
     skip_operands, 0},
    {".arch .insn .optim .intel_mnemonic .allow_index_reg .slong .stabs .stabn .stabd .xstabs "
     ".desc "
     ".line .linefile .appline .appfile .linkonce .mri .fail .errif .warnif .gnu_attribute "
     ".tls_common "
     ".vtable_entry .vtable_inherit .bundle_align_mode .bundle_lock .bundle_unlock .cfi_label "
     ".cfi_val_encoded_addr .cfi_fde_data .cfi_personality_id .cfi_inline_lsda .cfi_window_save "
     ".dcb.s .dcb.d .dcb.x .ds.s .ds.d .ds.x .ds.p",
     reject_unsupported, 0},
};

const gas_directive *gas_find_directive(lode_string name)
{
    for (size_t index = 0; index < COUNT_OF(directives); index++) {
        if (gas_is_listed(name, directives[index].names))
            return &directives[index];
    }
    return nullptr;
}

void gas_offer_directives(lode_suggestion *suggestion)
{
    for (size_t index = 0; directives[index].run != reject_unsupported; index++) {
        for (const char *name = directives[index].names; *name; name += strspn(name, " ")) {
            suggestion_offer(suggestion, (lode_string){name, strcspn(name, " ")});
            name += strcspn(name, " ");
        }
    }
}

bool gas_is_conditional(const gas_directive *directive)
{
    return directive->run == gas_run_if || directive->run == gas_run_elseif ||
           directive->run == gas_run_else || directive->run == gas_run_endif;
}
