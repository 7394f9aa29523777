/* Applies an object's relocations, and implements lazy binding.
 *
 * Most imported functions are never called, so lazy binding postpones each look-up until the first
 * call. A call to another library jumps through a slot in .got.plt. The slot initially points back
 * into the PLT, which pushes the relocation's index and the object, and jumps to the resolver in
 * GOT[2]. The resolver preserves the argument registers (see trampoline.h), looks up the symbol,
 * stores its address in the slot, and jumps to the function. Later calls go there directly. */
#pragma once

#include "dl/object.h"

/* Functions are bound at once unless `may_bind_lazily`, and the object and its namespace agree. */
bool dl_relocate(dl_object *object, bool may_bind_lazily, lode_dl_error *error);

/* For the relocation cache: the definition of this relocation's symbol, in a form that is valid at
 * any base address. Its owner must be among the process's initial objects. */
uint64_t dl_encode_cached_binding(dl_object *object, const Elf64_Rela *relocation);

/* Returns the address for a reference of one of glibc's objects, or 0 to leave it. */
typedef uintptr_t dl_rebinder(dl_object *object, const Elf64_Rela *relocation);

void dl_rebind(dl_object *object, dl_rebinder *choose);

/* The rebinder that lets a hosted program and its libraries interpose on glibc's symbols. */
uintptr_t dl_rebind_to_program(dl_object *object, const Elf64_Rela *relocation);
