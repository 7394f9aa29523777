/* What the front ends need for APX, apart from the encoding itself. */
#include "x86/encoder.h"

bool x86_takes_default_flags(x86_mnemonic mnemonic)
{
    return mnemonic && x86_first_form(mnemonic)->flags & X86_FORM_CONDITIONAL;
}

bool x86_parse_default_flags(lode_string names, uint8_t *flags)
{
    static const char initials[] = {'c', 'z', 's', 'o'};
    *flags = 0;
    for (size_t start = 0; start < names.size; start += strlen("cf,")) {
        lode_string name = string_skip(names, start);
        const char *initial = memchr(initials, name.data[0], sizeof initials);
        bool is_delimited = name.size == 2 || (name.size > 3 && name.data[2] == ',');
        if (!initial || !is_delimited || name.data[1] != 'f')
            return false;
        *flags |= (uint8_t)(1U << (initial - initials));
    }
    return true;
}

static unsigned count_legacy_prefixes(const x86_encoding *encoding)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    unsigned count = 0;
    while (count + 1 < encoding->size && memchr(prefixes, encoding->bytes[count], sizeof prefixes))
        count++;
    return count;
}

bool x86_has_rex2_prefix(const x86_encoding *encoding)
{
    return encoding->bytes[count_legacy_prefixes(encoding)] == X86_REX2_BYTE;
}

unsigned x86_get_apx_code_size(const x86_encoding *encoding, const x86_field *field)
{
    unsigned start = count_legacy_prefixes(encoding);
    const uint8_t *prefix = encoding->bytes + start;
    unsigned distance = field->offset - start;
    bool is_rex2 = distance == 4 && prefix[0] == X86_REX2_BYTE;
    bool is_promoted = distance == 6 && prefix[0] == X86_EVEX_BYTE && prefix[1] % 8 == X86_MAP_APX;
    return is_rex2 || is_promoted ? distance : 0;
}
