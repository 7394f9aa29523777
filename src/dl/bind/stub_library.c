#include "dl/bind/stub_library.h"
#include "elf/relocation_types.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The block's first contents follow on the next page. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[4];
    Elf64_Dyn dynamic[6];
    Elf64_Sym null_symbol;
    Elf64_Rela relocation;
    intptr_t block_offset;
} stub_file;

#define AT(field) offsetof(stub_file, field)

static stub_file build_stub(const dl_tls *tls, uint32_t stack_flags)
{
    uint64_t image = DL_PAGE_SIZE + ((uintptr_t)tls->image & (tls->alignment - 1));
    uint64_t size = image + tls->image_size;
    return (stub_file){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = AT(segments),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 4},
        .segments = {{PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, DL_PAGE_SIZE},
                     {PT_DYNAMIC, PF_R | PF_W, AT(dynamic), AT(dynamic), 0, 6 * sizeof(Elf64_Dyn),
                      6 * sizeof(Elf64_Dyn), 8},
                     {PT_TLS, PF_R, image, image, 0, tls->image_size, tls->size, tls->alignment},
                     {.p_type = PT_GNU_STACK, .p_flags = stack_flags}},
        .dynamic = {{DT_SYMTAB, {AT(null_symbol)}},
                    {DT_STRTAB, {AT(null_symbol)}},
                    {DT_RELA, {AT(relocation)}},
                    {DT_RELASZ, {tls->size ? sizeof(Elf64_Rela) : 0}},
                    {DT_RELAENT, {sizeof(Elf64_Rela)}}},
        .relocation = {AT(block_offset), ELF_R_X86_64_TPOFF64, 0},
    };
}

/* glibc identifies a library by its path, and an earlier stub may have had this descriptor. So a
 * counter is encoded in the path, as redundant "/" and "./" components. */
static void *open_by_new_path(int descriptor)
{
    static unsigned count;
    char path[128];
    char *end = path + sprintf(path, "/proc/%d/fd/", gettid());
    for (unsigned bits = count++; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "/");
    sprintf(end, "%d", descriptor);
    return dlopen(path, RTLD_NOW);
}

static void *load_stub(const dl_tls *tls, uint32_t stack_flags)
{
    stub_file file = build_stub(tls, stack_flags);
    const Elf64_Phdr *block = &file.segments[2];
    int descriptor = memfd_create("stand-in", MFD_CLOEXEC);
    bool is_written = ftruncate(descriptor, (off_t)file.segments[0].p_filesz) == 0 &&
                      write(descriptor, &file, sizeof file) == sizeof file &&
                      pwrite(descriptor, tls->image, tls->image_size, (off_t)block->p_offset) ==
                          (ssize_t)tls->image_size;
    void *handle = is_written ? open_by_new_path(descriptor) : NULL;
    close(descriptor);
    return handle;
}

bool dl_allocate_static_tls_by_stub(dl_object *object)
{
    const struct link_map *link = object->tls.stub = load_stub(&object->tls, PF_R | PF_W);
    if (link)
        object->tls.offset = ((const stub_file *)link->l_addr)->block_offset;
    return link != NULL;
}

void dl_close_stub(dl_object *object)
{
    if (object->tls.stub)
        dlclose(object->tls.stub);
}

bool dl_make_stacks_executable(void)
{
    void *handle = load_stub(&(dl_tls){.image = "", .alignment = 1}, PF_R | PF_W | PF_X);
    return handle && dlclose(handle) == 0;
}
