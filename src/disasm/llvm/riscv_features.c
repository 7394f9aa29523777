/* Converts a RISC-V ISA string to LLVM features. The extensions matter because several reuse the
 * encodings of others: Zcmp those of compressed double-precision stores, for example. */
#include "disasm/llvm/riscv.h"
#include "disasm/llvm/statement.h"

#include <ctype.h>

/* The extensions with instructions that LLVM 22 decodes. It warns about a name that it lacks. */
static const char known_extensions[] =
    " m a f d q c b v h zicbom zicbop zicboz zicond zicsr zifencei zihintntl zihintpause zilsd "
    "zimop "
    "zmmul zaamo zabha zacas zalasr zalrsc zawrs zfa zfbfmin zfh zfhmin zfinx zdinx zhinx zhinxmin "
    "zca zcb zcd zcf zclsd zcmop zcmp zcmt zba zbb zbc zbkb zbkc zbkx zbs zknd zkne zknh zksed "
    "zksh "
    "zvbb zvbc zve32f zve32x zve64d zve64f zve64x zvfbfmin zvfbfwma zvfh zvfhmin zvkb zvkg zvkned "
    "zvknha zvknhb zvksed zvksh smctr smrnmi ssctr svinval xcvalu xcvbi xcvbitmanip xcvelw xcvmac "
    "xcvmem xcvsimd xmipscbop xmipscmov xmipsexectl xmipslsp xsfcease xsfvcp xsfvfnrclipxfqf "
    "xsfvfwmaccqqq xsfvqmaccdod xsfvqmaccqoq xtheadba xtheadbb xtheadbs xtheadcmo xtheadcondmov "
    "xtheadfmemidx xtheadmac xtheadmemidx xtheadmempair xtheadsync xventanacondops ";

static_assert(2 * sizeof known_extensions < RISCV_FEATURES_CAPACITY);

static void add_feature(char *features, const char *name, size_t size)
{
    char feature[32] = "";
    if (size + 3 > sizeof feature)
        return;
    memcpy(feature + 1, name, size);
    if (!is_name_in_list(feature + 1, known_extensions))
        return;
    feature[0] = '+';
    feature[size + 1] = ',';
    if (!strstr(features, feature))
        strcat(features, feature);
}

/* The size of a multi-letter name without its version, such as "2p0". */
static size_t remove_version(const char *name, size_t size)
{
    while (isdigit((unsigned char)name[size - 1]))
        size--;
    if (size > 2 && name[size - 1] == 'p' && isdigit((unsigned char)name[size - 2]))
        return remove_version(name, size - 1);
    return size;
}

void riscv_list_features(char features[RISCV_FEATURES_CAPACITY], const char *architecture)
{
    /* Older ISA strings imply these two. */
    strcpy(features, "+zicsr,+zifencei,");
    const char *next = architecture ? architecture + strspn(architecture, "rv") : "gc";
    for (size_t size; *next; next += size) {
        bool is_multi_letter = strchr("zsx", *next);
        size = is_multi_letter ? strcspn(next, "_") : 1;
        for (const char *letter = "mafd"; *next == 'g' && *letter; letter++)
            add_feature(features, letter, 1);
        add_feature(features, next, is_multi_letter ? remove_version(next, size) : 1);
    }
    features[strlen(features) - 1] = '\0';
}
