"""Generates the assembly source of the objects that the random scripts link."""

KINDS = {
    "text": '"ax",@progbits',
    "rodata": '"a",@progbits',
    "data": '"aw",@progbits',
    "bss": '"aw",@nobits',
}
# The flag R retains the sections that only lode's --gc-sections would otherwise keep.
RARE_SECTIONS = {
    ".tdata": '"awT",@progbits',
    ".tbss": '"awT",@nobits',
    ".note.first": '"a",@note',
    ".note.second": '"a",@note',
    ".init_array": '"awR",@init_array',
    ".init_array.20": '"awR",@init_array',
    ".init_array.00100": '"awR",@init_array',
    ".init_array.3": '"awR",@init_array',
    ".unallocated": '"R",@progbits',
    ".debug_ranges": '"R",@progbits',
    "identifier": '"a",@progbits',
}
WORDS = ["", "a", "ba", "cba", "12345678cba", "other", "her"]
PROVIDED_SYMBOLS = ["provided_a", "provided_b", "__load_start_overlay1", "__load_stop_overlay2",
                    "__start_identifier", "__stop_identifier"]


def generate_section(rng, object_name, name, flags):
    size = rng.choice([0, rng.randint(1, 99), rng.randint(1, 99), rng.randint(1, 99),
                       rng.randint(1, 3000)])
    alignment = rng.choice([1, 4, 16, 64])
    if "@note" in flags or "@init_array" in flags:
        size, alignment = 24, rng.choice([4, 8])
    value = 0 if "@nobits" in flags or "@note" in flags else rng.randint(1, 255)
    # A TLS symbol has no defined value if all TLS sections are empty.
    label = f".globl {object_name}{name}; {object_name}{name}:" if size or "T" not in flags else ""
    return [f".section {name},{flags}", f".balign {alignment}", f"{label} .fill {size},1,{value}"]


def generate_mergeable_sections(rng):
    lines = []
    for alignment in (1, 8):
        lines.append(f'.section .rodata.str1.{alignment},"aMS",@progbits,1')
        for word in rng.sample(WORDS, rng.randint(0, 3)):
            lines += [f".balign {alignment}", f'.string "{word}"']
    lines += ['.section .rodata.cst4,"aM",@progbits,4', ".balign 4"]
    return lines + [f".long {rng.randint(0, 3)}" for _ in range(rng.randint(0, 3))]


def generate_object(rng, object_name):
    """Returns source that defines the global symbols NAME_code and NAME_constant."""
    lines = [f".globl {object_name}_code, {object_name}_constant",
             f"{object_name}_constant = {rng.randint(1, 64)}", f"{object_name}_code: nop"]
    sections = [(name, flags) for name, flags in RARE_SECTIONS.items() if rng.random() < 0.15]
    for kind, flags in KINDS.items():
        names = (f".{kind}", f".{kind}.a", f".{kind}.b", f".own_{kind}", f".stray_{kind}")
        sections += [(name, flags) for name in names if rng.random() < 0.5]
    if rng.random() < 0.5:
        sections.append((".mixed", rng.choice([KINDS["rodata"], KINDS["data"]])))
    rng.shuffle(sections)
    for name, flags in sections:
        lines += generate_section(rng, object_name, name, flags)
    if rng.random() < 0.5:
        lines += generate_mergeable_sections(rng)
    if rng.random() < 0.3:
        lines.append(f".comm {object_name}_common,{rng.randint(1, 99)},{rng.choice([1, 8, 32])}")
    if rng.random() < 0.5:
        lines += [".data", ".weak " + ", ".join(PROVIDED_SYMBOLS)]
        lines += [f".long {name}" for name in PROVIDED_SYMBOLS if rng.random() < 0.5]
    return "\n".join(lines + ['.section .note.GNU-stack,"",@progbits', ""])
