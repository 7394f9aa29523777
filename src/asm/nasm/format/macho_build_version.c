/* The directive build_version, with the syntax of LLVM's .build_version. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/macho.h"
#include "asm/nasm/literal.h"

/* 0 for an unknown name. */
static uint32_t find_platform(lode_string name)
{
    static const char names[][20] = {
        "macos",       "ios",          "tvos",          "watchos",          "bridgeos",
        "maccatalyst", "iossimulator", "tvossimulator", "watchossimulator", "driverkit",
        "xros",        "xrsimulator",
    };
    for (uint32_t index = 0; index < COUNT_OF(names); index++) {
        if (word_is(name, names[index]))
            return index + 1;
    }
    return 0;
}

/* version = major "," minor ["," patch] */
static bool consume_version(lode_string *text, uint32_t *version)
{
    *version = 0;
    for (unsigned index = 0; index < 3; index++) {
        lode_string rest = *text;
        int64_t number;
        if (literal_read_integer(words_consume_from_list(&rest), &number) != INTEGER_OK)
            return index == 2;
        if ((uint64_t)number > (index ? UINT8_MAX : UINT16_MAX))
            return false;
        *version |= (uint32_t)number << (16 - 8 * index);
        *text = rest;
    }
    return true;
}

/* build-version = platform "," version ["sdk_version" version] */
void macho_read_build_version(asm_state *as, lode_string text, macho_build_version *version)
{
    lode_string name = words_consume_from_list(&text);
    *version = (macho_build_version){.platform = find_platform(name)};
    if (!version->platform) {
        asm_error(as, AT_LINE, "'%.*s' is not a platform, such as 'macos' or 'ios'",
                  STRING_ARGS(name));
        return;
    }
    bool is_valid = consume_version(&text, &version->minimum_os);
    if (is_valid && words_trim(text).size)
        is_valid = word_is(words_consume_from_list(&text), "sdk_version") &&
                   consume_version(&text, &version->sdk) && !words_trim(text).size;
    if (!is_valid) {
        asm_error(as, AT_LINE, "'build_version' takes PLATFORM, VERSION [sdk_version VERSION]");
        asm_note(as, "a version is MAJOR, MINOR[, PATCH], up to 65535, 255, 255");
    }
}
