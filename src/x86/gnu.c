/* The table lists forms in NASM's order of preference, and has one form for each operation between
 * two registers. The equivalent forms that GNU as chooses are derived here. */
#include "x86/gnu.h"

#include "x86/encoder.h"

enum {
    PREFIX_66 = 1,
    PREFIX_F3 = 2,
};

/* Exchanges the fields of the two registers, if the opcode has a bit for that. */
static void reverse_form(x86_form *form)
{
    uint8_t opcode = form->opcode;
    bool is_general = form->map == 0 || form->map == X86_MAP_APX;
    if (is_general &&
        ((opcode < 0x40 && (opcode & 7) < 2) || (!form->map && (opcode & 0xfe) == 0x88))) {
        form->opcode ^= 0x02; /* arithmetic, and mov */
    } else if (form->map == 1 && (opcode == 0x10 || opcode == 0x28)) {
        form->opcode ^= 0x01; /* movups, movss, movaps and their like */
    } else if (form->map == 1 && opcode == 0x6f) {
        form->opcode ^= 0x10; /* movdqa and its like */
    } else if (form->map == 1 && opcode == 0x7e && form->prefix == PREFIX_F3) {
        form->opcode = 0xd6; /* movq */
        form->prefix = PREFIX_66;
    } else if (!is_general || opcode < 0x84 || opcode > 0x87) { /* test and xchg commute */
        return;
    }
    uint8_t reg_operand = form->reg_operand;
    form->reg_operand = form->rm_operand;
    form->rm_operand = reg_operand;
}

static bool should_reverse(const x86_job *job, const x86_form *form, x86_direction direction)
{
    const x86_operand *operands = job->instruction->operands;
    if (!(form->locations & X86_LOCATION_REG) ||
        operands[form->rm_operand].kind != X86_OPERAND_REGISTER)
        return false;
    if (direction)
        return direction == X86_DIRECTION_OPPOSITE ||
               (direction == X86_DIRECTION_STORE) != (form->rm_operand < form->reg_operand);
    /* The two-byte VEX prefix can extend the reg field, but not r/m. */
    return form->scheme == X86_SCHEME_VEX && job->prefixes[X86_SLOT_SCHEME] != X86_VEX3 &&
           X86_NUMBER_OF(operands[form->rm_operand].reg) >= 8 &&
           X86_NUMBER_OF(operands[form->reg_operand].reg) < 8;
}

/* In FMA4 and XOP, the W bit says which of the last two operands can be memory. Between registers,
 * GNU as sets it for FMA4 only. */
static void choose_w_bit(const x86_job *job, x86_form *form, const x86_form *original)
{
    if (!form->tail_operands ||
        (form->scheme == X86_SCHEME_VEX) == (bool)(form->flags & X86_FORM_W))
        return;
    for (const x86_form *other = original + 1; other < x86_forms_end(job->instruction->mnemonic);
         other++) {
        if (other->opcode == form->opcode && other->operand_count == form->operand_count &&
            other->scheme == form->scheme && other->vector_length == form->vector_length &&
            (other->flags ^ form->flags) & X86_FORM_W && other->rm_operand != form->rm_operand &&
            x86_patterns_fit(job, other)) {
            *form = *other;
            return;
        }
    }
}

static x86_form derive_form(const x86_job *job, const x86_form *original, x86_direction direction)
{
    x86_form form = *original;
    form.flags &= ~X86_FORM_BY_FOUR;
    if (form.scheme == X86_SCHEME_LEGACY && form.map == 2 &&
        (form.opcode == 0x82 || form.opcode == 0xf8))
        form.flags &= ~X86_FORM_W; /* invpcid and enqcmd ignore it */
    if (form.scheme == X86_SCHEME_VEX || form.scheme == X86_SCHEME_XOP)
        choose_w_bit(job, &form, original);
    if (should_reverse(job, &form, direction))
        reverse_form(&form);
    return form;
}

[[gnu::flatten]] const x86_form *x86_encode_gnu(const x86_instruction *instruction,
                                                const x86_mode *mode, x86_direction direction,
                                                x86_encoding *encoding)
{
    x86_job job;
    x86_start_job(&job, instruction, mode, 0, encoding);
    if (x86_classify_operands(&job) != X86_OK)
        return nullptr;
    for (unsigned index = 0; direction && index < instruction->operand_count; index++)
        job.traits[index] |= job.traits[index] & TRAIT_MEMORY ? TRAIT_NOT_OFFSET : 0;
    const x86_form *form = x86_choose_form(&job);
    if (!form)
        return nullptr;
    x86_form derived;
    const x86_form *used = form;
    if (direction || form->scheme != X86_SCHEME_LEGACY || form->map == 2) {
        derived = derive_form(&job, form, direction);
        used = &derived;
    }
    return x86_append_instruction(&job, used) == X86_OK ? form : nullptr;
}
