/* The build id note, .note.gnu.build-id. */
#include "base/hash.h"
#include "format/elf_encode.h"
#include "link/section/input_sections.h"

#include <md5.h>
#include <sha1.h>

static size_t id_size(const link_options *options)
{
    if (options->build_id == LINK_BUILD_ID_MD5)
        return MD5_DIGEST_LENGTH;
    if (options->build_id == LINK_BUILD_ID_XXHASH)
        return sizeof(XXH128_hash_t);
    return options->build_id == LINK_BUILD_ID_GIVEN ? options->given_build_id.size
                                                    : sizeof(content_digest);
}

static void write_note(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    store_note_header(out, "GNU", NT_GNU_BUILD_ID, id_size(link->options));
}

void plan_build_id(const linker *link)
{
    if (link->options->build_id != LINK_BUILD_ID_NONE)
        plan_synthetic_section(link, SYNTHETIC_BUILD_ID,
                               NOTE_HEADER_SIZE + align_up(id_size(link->options), 4), write_note);
}

content_digest digest_bytes(const linker *link, const void *bytes, size_t size)
{
    content_digest digest = {0};
    if (link->options->build_id == LINK_BUILD_ID_SHA1) {
        SHA1_CTX state;
        SHA1Init(&state);
        SHA1Update(&state, bytes, size);
        SHA1Final(digest.bytes, &state);
    } else if (link->options->build_id == LINK_BUILD_ID_MD5) {
        MD5_CTX state;
        MD5Init(&state);
        MD5Update(&state, bytes, size);
        MD5Final(digest.bytes, &state);
    } else if (link->options->build_id == LINK_BUILD_ID_FAST ||
               link->options->build_id == LINK_BUILD_ID_XXHASH) {
        XXH128_hash_t hash = XXH3_128bits(bytes, size);
        store(store(store(digest.bytes, hash.low64, 8), hash.high64, 8), XXH32(&hash, 16, 0), 4);
    }
    return digest;
}

lode_string finish_build_id(linker *link, const content_digest *parts, size_t count)
{
    if (link->options->build_id == LINK_BUILD_ID_GIVEN)
        return link->options->given_build_id;
    content_digest id = digest_bytes(link, parts, count * sizeof *parts);
    return arena_string(&link->arena,
                        (lode_string){(const char *)id.bytes, id_size(link->options)});
}
