"""Generates linker scripts that use the whole script language.

These constructs are left out, because GNU ld's own result is wrong:
- ALIGN together with a smaller SUBALIGN: it ignores ALIGN.
- A debug section without an address: it gives it one, which corrupts the offsets in DWARF.
- The location counter within AT(): it reads as 0.
- Two different sort orders in one input section description: neither order results.
- READONLY (TYPE = ...) on a section that starts with an assignment: it stays writable.
- READONLY, INFO and the like on .text, .data and similar names: without inputs, it ignores them.
- .note.GNU-stack without /DISCARD/: it turns the notes into SHT_PROGBITS, or as an orphan resets
  the location counter to 0.
- PROVIDE of a symbol that the script has already used or provided: it may replace the definition.
- With PHDRS, sections before the first that names a segment: it puts them in two segments.
- A section that ends with an assignment to the location counter: it leaves that gap unfilled if an
  orphan with padding follows. An assertion separates the two.
- A compound assignment to a section-relative symbol: it takes effect only after the layout.
"""

import re

from .expressions import Scope, generate_expression, generate_fill
from .objects import KINDS

SORTS = ["SORT(%s)", "SORT_BY_NAME(%s)", "SORT_BY_ALIGNMENT(%s)", "SORT_NONE(%s)", "REVERSE(%s)",
         "SORT_BY_NAME(SORT_BY_ALIGNMENT(%s))", "SORT_BY_ALIGNMENT(SORT_BY_NAME(%s))",
         "SORT_BY_NAME(REVERSE(%s))", "REVERSE(SORT_BY_NAME(%s))",
         "SORT(EXCLUDE_FILE(*second.o) %s)"]
FILE_PATTERNS = ["first.o", "second.o", "*first.o", "[f-m]*", "s?cond.o", "libparts.a",
                 "libparts.a:", "*parts.a:member.o", "*member.o", ":*", "extra.o", "SORT(*)",
                 "REVERSE(*)", "EXCLUDE_FILE(*first.o *parts.a) *", "EXCLUDE_FILE(*:member.o) *",
                 "INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_MERGE) *",
                 "INPUT_SECTION_FLAGS(SHF_WRITE) *"]
TYPES = ["(NOLOAD)", "()", "(TYPE = SHT_PROGBITS)", "(READONLY)", "(COPY)", "(INFO)", "(DSECT)",
         "(OVERLAY)", "(READONLY (TYPE = 1))"]
ENDS_WITH_DOT_ASSIGNMENT = re.compile(
    r"\. \+?= [^;]*;( *(SORT\()?CONSTRUCTORS\)?| *LINKER_VERSION)* *$")
STANDARD_NAMES = [".text", ".rodata", ".data", ".bss", ".got", ".init_array"]
SPECIAL_SECTIONS = {
    "rodata": [(".notes", "*(.note.*)"), (".note.first", "*(.note.first)"), (".unused", "*(.none)"),
               (".rela.dyn", "*(.rela.*)"), ("identifier", "KEEP(*(identifier))")],
    "data": [(".init_array", "KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))"),
             (".arrays", "*(REVERSE(SORT_BY_INIT_PRIORITY(.init_array*)))"),
             (".got", "*(.got .got.plt)"), (".table", "")],
    "bss": [(".stack", ". += 0x100;"), (".commons", "*(COMMON)")],
}


class ScriptGenerator:
    def __init__(self, rng):
        self.rng = rng
        self.scope = Scope(symbols=["first_code", "first_constant", "second_code"])
        self.has_regions = rng.random() < 0.4
        self.has_segments = rng.random() < 0.2
        self.next_address = 0x20000
        self.included_files = {}
        self.providable = rng.sample(["provided_a", "provided_b", "second_constant", "unused"], 4)

    def is_chosen(self, probability):
        return self.rng.random() < probability

    def choose_sometimes(self, probability, *choices):
        return self.rng.choice(choices) if self.is_chosen(probability) else ""

    def allocate_address(self):
        self.next_address += 0x8000
        return self.next_address + self.rng.choice([0, 0, 0, 1, 0x234])

    def include_sometimes(self, text):
        if not self.is_chosen(0.03):
            return text
        name = f"part{len(self.included_files)}.ld"
        self.included_files[name] = text + "\n"
        return f"INCLUDE {name}\n"

    def generate_assignment(self):
        rng = self.rng
        value = rng.choice([".", generate_expression(rng, self.scope)])
        if self.is_chosen(0.15):
            keyword = rng.choice(["PROVIDE", "PROVIDE_HIDDEN"])
            return f"{keyword}({self.providable.pop() if self.providable else 'unused'} = {value});"
        name = f"symbol{len(self.scope.symbols)}"
        self.scope.symbols.append(name)
        if self.is_chosen(0.1):
            operator = rng.choice(["+=", "-=", "*=", "/=", "<<=", ">>=", "&=", "|=", "^="])
            return f"{name} = ABSOLUTE({value}); {name} {operator} ABSOLUTE({rng.randint(1, 9)});"
        return f"HIDDEN({name} = {value});" if self.is_chosen(0.1) else f"{name} = {value};"

    def generate_inner_statement(self, has_contents):
        rng = self.rng
        choice = rng.random()
        if choice < 0.45:
            return self.generate_assignment()
        if choice < 0.75 or not has_contents:
            return rng.choice([". = ALIGN(8);", ". = ALIGN(32);", ". += 5;", ". = .;", ". = . + 0;",
                               ". = ALIGN(. != 0 ? 16 : 1);", ". = ALIGN(., 16);",
                               ". += first_constant;", ". = ABSOLUTE(.) + 3;",
                               ". = MAX(., 0x80);", 'ASSERT(. >= 0, "negative");'])
        keyword = rng.choice(["BYTE", "SHORT", "LONG", "QUAD", "SQUAD"])
        return rng.choice([f"{keyword}({generate_expression(rng, self.scope)})"] * 4 +
                          [f"FILL({generate_fill(rng)})"] * 3 +
                          [r'ASCIZ "a b\n\101\t"', "ASCIZ word", "CONSTRUCTORS", "LINKER_VERSION",
                           "SORT(CONSTRUCTORS)", "CREATE_OBJECT_SYMBOLS"])

    def generate_input_description(self, name):
        rng = self.rng
        sort = rng.choice(SORTS) if self.is_chosen(0.3) else "%s"
        patterns = rng.choice([f"{name} {sort % (name + '.*')}", sort % (name + "*"),
                               f"{sort % (name + '.[ab]')} {name}",
                               f"EXCLUDE_FILE(*first.o) {name} {name}.?"])
        text = f"{rng.choice(FILE_PATTERNS) if self.is_chosen(0.25) else '*'}({patterns})"
        return f"KEEP({text})" if self.is_chosen(0.2) else text

    def generate_body(self, kind, descriptions):
        statements = []
        for description in descriptions + [""]:
            while description != "BYTE(1)" and self.is_chosen(0.35):
                statements.append(self.generate_inner_statement(kind != "bss"))
            statements.append(description)
        if ENDS_WITH_DOT_ASSIGNMENT.search(" ".join(statements)):
            statements.append('ASSERT(1, "end");')
        return "{ " + self.include_sometimes(" ".join(statements)) + " }"

    def generate_tail(self, kind, has_load_address):
        is_read_only = kind in ("text", "rodata")
        tail = ""
        if self.has_regions and self.is_chosen(0.9):
            tail = "> rom" if is_read_only else self.rng.choice(["> ram", "> alias"])
            if not has_load_address:
                tail += self.choose_sometimes(0.6 if kind == "data" else 0.1, " AT> rom")
        if self.has_segments:
            tail += " :code" if kind == "text" else self.choose_sometimes(
                0.9, " :constants" if is_read_only else " :variables")
        return tail + self.choose_sometimes(0.2, f" ={generate_fill(self.rng)},")

    def generate_section(self, kind, name, descriptions, constraint=""):
        addresses = ["ALIGN(0x100)", ".", ". + 3"]
        if self.has_regions:
            address = self.choose_sometimes(0.1, *addresses)
        else:
            address = self.choose_sometimes(0.2, hex(self.allocate_address()), *addresses)
        section_type = self.choose_sometimes(0.4 if kind == "bss" else 0, "(NOLOAD)") or \
            self.choose_sometimes(0.15, *(TYPES[:3] if name in STANDARD_NAMES else TYPES))
        load_address = self.choose_sometimes(0.12, f"AT({self.allocate_address() + 0x800000:#x})")
        alignment = self.choose_sometimes(0.3, "ALIGN(128)", "ALIGN(2)", "SUBALIGN(8)",
                                          "SUBALIGN(128)", "ALIGN(4) SUBALIGN(16)",
                                          "ALIGN_WITH_INPUT")
        if "READONLY (" in section_type and not constraint:
            descriptions = ["BYTE(1)"] + descriptions
        if constraint:  # GNU ld defines the symbols of a disabled section in no section
            body = "{ " + " ".join(descriptions) + " }"
        else:
            body = self.generate_body(kind, descriptions)
            self.scope.sections.append(name)
        return (f"{name} {address} {section_type} : {load_address} {alignment} {constraint} "
                f"{body} {self.generate_tail(kind, load_address)}")

    def generate_overlay(self, kind):
        address = "" if self.has_regions else \
            self.choose_sometimes(0.5, hex(self.allocate_address()))
        load_address = self.choose_sometimes(0.6, f"AT({self.allocate_address() + 0x800000:#x})")
        members = [f".overlay{index} {self.generate_body(kind, [f'*(.{kind}.{suffix})'])}" +
                   self.choose_sometimes(0.2, " =0x11,")
                   for index, suffix in ((1, "a"), (2, "b"))]
        self.scope.sections += [".overlay1", ".overlay2"]
        return (f"OVERLAY {address} : {self.choose_sometimes(0.3, 'NOCROSSREFS')} {load_address} "
                f"{{ {' '.join(members)} }} {self.generate_tail(kind, load_address)}")

    def generate_outer_statements(self):
        statements = []
        while self.is_chosen(0.4):
            statements.append(self.choose_sometimes(
                0.4, ". = ALIGN(0x1000);", ". = ALIGN(4);", ". = .;", ". += 0x30;",
                ". = ALIGN(MAX(ALIGNOF(NEXT_SECTION), 1));", "ENTRY(second_code)",
                'ASSERT(DEFINED(first_code), "undefined")') or self.generate_assignment())
        return statements

    def generate_kind(self, kind, has_overlay):
        """Returns the statements for one kind of contents."""
        statements = [self.generate_overlay(kind)] if has_overlay else []
        plan = [(name, [self.generate_input_description(name)
                        for _ in range(self.rng.choice([1, 1, 2]))])
                for name in (f".{kind}", f".own_{kind}") if self.is_chosen(0.8)]
        if self.is_chosen(0.1):
            plan.append((f".{kind}", [f"*(.stray_{kind})"]))
        plan += [(name, [description]) for name, description in SPECIAL_SECTIONS.get(kind, [])
                 if self.is_chosen(0.15)]
        for name, descriptions in plan:
            section = self.generate_section(kind, name, descriptions)
            statements.append(self.include_sometimes(section))
            statements += self.generate_outer_statements()
        return statements

    def generate_sections(self):
        rng = self.rng
        statements = [rng.choice([". = 0x10000;", ". = 0x10000 + SIZEOF_HEADERS;",
                                  ". = 0x10800;", ""])]
        statements.append("/DISCARD/ : { *(.note.GNU-stack) }")
        if self.has_segments:
            statements.append(f".text : {{ BYTE(1) }} {self.generate_tail('text', '')}")
        statements.append(self.choose_sometimes(0.2, "/DISCARD/ : { *(.note.gnu.property) }",
                                                "/DISCARD/ : { *(.stray_text .own_data) }"))
        overlay_kind = self.choose_sometimes(0.15, "text", "rodata", "data")
        has_constraints = self.is_chosen(0.3)
        has_data_segment = not self.has_regions and self.is_chosen(0.3)
        for kind in KINDS:
            if kind == "data" and has_data_segment:
                statements.append(". = DATA_SEGMENT_ALIGN(%s);" % rng.choice(
                    ["0x1000, 0x1000", "0x4000, 0x1000"]))
            if kind == "data" and self.is_chosen(0.4):
                statements += [f"{name} : {{ *({name}) }} {self.generate_tail(kind, '')}"
                               for name in (".tdata", ".tbss")]
            if kind == "bss" and has_data_segment and self.is_chosen(0.7):
                statements.append(f". = DATA_SEGMENT_RELRO_END({rng.choice([0, 24])}, .);")
            statements += self.generate_kind(kind, kind == overlay_kind)
            if has_constraints and kind in ("rodata", "data"):
                constraint = "ONLY_IF_RO" if kind == "rodata" else "ONLY_IF_RW"
                statements.append(self.generate_section(kind, ".mixed", ["*(.mixed)"], constraint))
        if has_data_segment:
            statements.append(". = DATA_SEGMENT_END(.);")
        statements.append(self.choose_sometimes(0.3, ".unallocated 0 : { *(.unallocated) }",
                                                ".unallocated : { *(.unallocated) }",
                                                ".debug_ranges 0 : { *(.debug_ranges) }"))
        statements += self.generate_outer_statements()
        statements.append(self.choose_sometimes(0.3, "/DISCARD/ : { *(.comment) *(.note.*) }"))
        return "SECTIONS {\n" + "\n".join(filter(None, statements)) + "\n}\n"

    def generate_regions(self):
        self.scope.regions += ["rom", "ram", "alias"]
        rom, ram = self.rng.choice([("(rx)", "(w)"), ("(rx)", "(!rx)"), ("(xi!w)", "(a)"),
                                    ("(R)", "(RWX)")])
        first = self.include_sometimes(f"rom {rom} : ORIGIN = 0x10000, LENGTH = 1M")
        return (f"MEMORY {{\n{first}\nram {ram} : org = ORIGIN(rom) + 4M, len = 1M }}\n"
                'REGION_ALIAS("alias", ram)\n')

    def generate_segments(self):
        flags = self.choose_sometimes(0.5, "FLAGS(7)")
        extra = self.choose_sometimes(0.5, "stack PT_GNU_STACK FLAGS(6);", "other 0x60000001;")
        return (f"PHDRS {{ code PT_LOAD {self.choose_sometimes(0.3, 'FILEHDR PHDRS')}; "
                f"constants PT_LOAD; variables PT_LOAD {flags}; {extra} }}\n")

    def generate_insertion(self):
        target = self.rng.choice([".own_text", ".rodata", ".own_rodata"])
        return (f"SECTIONS {{ .inserted : {{ *(.stray_rodata) inserted = .; }} "
                f"{self.generate_tail('rodata', '')} }}\n"
                f"INSERT {self.rng.choice(['AFTER', 'BEFORE'])} {target}\n")

    def generate_script(self):
        text = self.choose_sometimes(0.15, 'LD_FEATURE("SANE_EXPR")\n')
        text += self.choose_sometimes(0.2, "ENTRY(first_code)\n", "EXTERN(second_code)\n",
                                      "FORCE_COMMON_ALLOCATION\n", "FORCE_GROUP_ALLOCATION\n",
                                      "INPUT(other.o)\n", "STARTUP(other.o)\n",
                                      "GROUP(other.o libparts.a)\n",
                                      "SEARCH_DIR(.) OUTPUT(unused)\n")
        text += self.generate_regions() if self.has_regions else ""
        text += self.generate_segments() if self.has_segments else ""
        forward = self.choose_sometimes(0.3, "forward = last + 1;\n")
        return text + forward + self.generate_sections() + "last = SIZEOF_HEADERS;\n"
