"""Generates a random program with shared libraries, as x86-64 assembly and linker arguments.

Modules define and refer to a few common names, with all kinds of binding, visibility and version.
Each object has a probe function that records the address of every symbol it refers to, and the
number that identifies the definition there. The program writes these records to standard output.

Combinations for which GNU ld contradicts the dynamic loader's rules are not generated: see
the methods whose names start with `can_`.
"""

import random
from dataclasses import dataclass, field

FUNCTIONS = ["fn_a", "fn_b", "fn_c"]
VARIABLES = ["var_a", "var_b", "var_c"]
RECORD_SIZE = 16
START = """.text
.globl _start
_start:
  lea records(%rip), %rbx
  call probe_main_0
  lea records(%rip), %rsi
  mov %rbx, %rdx
  sub %rsi, %rdx
  mov $1, %edi
  mov $1, %eax
  syscall
  xor %edi, %edi
  mov $60, %eax
  syscall
.bss
records: .zero 65536
"""


@dataclass(eq=False)
class Module:
    name: str
    is_executable: bool
    dependencies: list
    versions: list
    sources: list = field(default_factory=list)
    script: str = ""
    arguments: list = field(default_factory=list)
    has_archive: bool = False
    defined: set = field(default_factory=set)  # "name", or "name@VERSION"
    default_versions: set = field(default_factory=set)
    protected: set = field(default_factory=set)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.label_count = 0
        self.modules = []
        self.is_pie = self.draw(0.5)
        for index in range(self.random.randint(1, 3)):
            self.add_module(f"lib{index}")
        self.add_module("main")

    def draw(self, probability):
        return self.random.random() < probability

    def make_label(self, prefix):
        self.label_count += 1
        return f"{prefix}{self.label_count}"

    def find_definers(self, name):
        return [
            module
            for module in self.modules
            if any(other.partition("@")[0] == name for other in module.defined)
        ]

    def can_define(self, module, name):
        """GNU ld is inconsistent in exporting an executable's versioned definitions."""
        return not (
            module.is_executable
            and (module.script or module.versions)
            and any(other.versions for other in self.find_definers(name) if other is not module)
        )

    def can_refer_to_version(self, module, target):
        """GNU ld binds name@VERSION to another library's earlier definition of any version."""
        name = target.partition("@")[0]
        definers = self.find_definers(name)
        if (
            len(definers) == 2
            and module in definers
            and not (module.script or module.versions or name in module.protected)
        ):
            return any(target in other.default_versions for other in definers)
        return len(definers) == 1

    def can_fix_address(self, name):
        """Of several definitions, GNU ld checks only the last for protected visibility. It also
        calls through a GOT slot if there is one, which another version's address may interpose."""
        definers = self.find_definers(name)
        if any(name in module.protected for module in definers):
            return len(definers) == 1 and self.draw(0.1)
        return (
            name in VARIABLES
            or len(definers) == 1
            or not any(module.versions for module in definers)
        )

    def define(self, name, label, attributes):
        """Returns a definition of `label` whose value is unique in the program."""
        self.label_count += 1
        lines = [f".{attribute} {label}" for attribute in attributes]
        if name in VARIABLES:
            section = self.random.choice([".data", ".data", ".section .rodata"])
            return lines + [
                section,
                f".type {label}, @object",
                f".size {label}, 8",
                f"{label}: .quad {self.label_count}",
            ]
        body = f"mov ${self.label_count}, %eax; ret"
        return lines + [".text", f".type {label}, @function", f"{label}: {body}"]

    def add_plain_definition(self, module, name):
        attributes = self.random.choice(
            [["globl"]] * 5 + [["weak"]] * 2 + [["globl", "hidden"], ["globl", "protected"]]
        )
        module.defined.add(name)
        if "protected" in attributes:
            module.protected.add(name)
        if (
            name in FUNCTIONS
            and not module.is_executable
            and "hidden" in attributes
            and self.draw(0.7)
        ):
            label = self.make_label(".Ltarget")
            return self.define(name, label, []) + [
                *(f".{attribute} {name}" for attribute in attributes),
                f".type {name}, @gnu_indirect_function",
                f"{name}: lea {label}(%rip), %rax; ret",
            ]
        if (
            name in VARIABLES
            and attributes == ["globl"]
            and not module.has_archive
            and self.draw(0.2)
        ):
            return [f".comm {name}, 8, 8", f".text; mov {name}@GOTPCREL(%rip), %rax"]
        return self.define(name, name, attributes)

    def add_versioned_definitions(self, module, name):
        versions = self.random.sample(
            module.versions, self.random.randint(1, min(2, len(module.versions)))
        )
        binding = self.random.choice(["globl"] * 4 + ["weak"])
        default_version = self.random.choice([None, versions[0], versions[0]])
        lines = []
        may_use_own_name = not (module.is_executable and self.find_definers(name))
        module.default_versions.add(f"{name}@{default_version}")
        for version in versions:
            is_default = version == default_version
            uses_own_name = (
                may_use_own_name and self.draw(0.3) and (is_default or not default_version)
            )
            may_use_own_name &= not uses_own_name
            label = name if uses_own_name else self.make_label("impl")
            separator = (
                self.random.choice(["@@@"] + ["@@"] * (not uses_own_name)) if is_default else "@"
            )
            suffix = (
                ""
                if uses_own_name or separator == "@@@"
                else self.random.choice(["", "", ", remove"])
            )
            lines += self.define(name, label, [binding]) + [
                f".symver {label}, {name}{separator}{version}{suffix}"
            ]
            module.defined |= {f"{name}@{version}"} | (
                {name} if is_default or uses_own_name else set()
            )
        return lines

    def add_reference(self, module, target, own_lines):
        """Returns code that records the address of `target` and the value there."""
        name = target.partition("@")[0]
        lines = []
        label = name
        if name != target:
            if any(f"{name}@" in line for line in own_lines) or not self.can_refer_to_version(
                module, target
            ):
                return []
            label = self.make_label("reference")
            lines.append(f".symver {label}, {target}")
        if self.draw(0.1) and not any(name in line for line in own_lines):
            lines.append(f".weak {label}")
        is_weak = f".weak {label}" in lines + own_lines
        pointer, end = self.make_label(".Lpointer"), self.make_label(".Lend")
        loads = [
            f"mov {label}@GOTPCREL(%rip), %rax",
            f".data; {pointer}: .quad {label}; .text; mov {pointer}(%rip), %rax",
        ]
        if module.is_executable and is_weak:
            del loads[1:]  # Linkers differ in whether they leave other references to the loader.
        elif module.is_executable and self.can_fix_address(name):
            if not self.is_pie:
                loads += [f"mov ${label}, %eax"] * 2
            elif name in VARIABLES:
                loads += [f"lea {label}(%rip), %rax"] * 2
        read = (
            "mov (%rax), %rax"
            if name in VARIABLES
            else self.random.choice(["call *%rax", f"call {label}@PLT"])
        )
        return lines + [
            ".text",
            self.random.choice(loads),
            "mov %rax, (%rbx)",
            f"test %rax, %rax; jz {end}",
            read,
            f"{end}: mov %rax, 8(%rbx)",
            f"add ${RECORD_SIZE}, %rbx",
        ]

    def add_probe(self, module, index, lines):
        visible = sorted(module.defined.union(*(other.defined for other in module.dependencies)))
        targets = self.random.sample(visible, min(len(visible), self.random.randint(1, 4)))
        if self.draw(0.04):
            targets.append(self.random.choice(FUNCTIONS + VARIABLES))
        probe = f"probe_{module.name}_{index}"
        code = [".text", f".globl {probe}", f".type {probe}, @function", f"{probe}:"]
        for target in targets:
            code += self.add_reference(module, target, lines + code)
        if index == 0:
            code += [
                f"call probe_{other.name}_0@PLT" for other in module.dependencies if self.draw(0.85)
            ]
            code += [f"call probe_{module.name}_1@PLT"] * (len(module.sources) > 1)
        return lines + code + ["ret", '.section .note.GNU-stack, ""']

    def make_script(self, module):
        patterns = FUNCTIONS + VARIABLES + ["fn_*", "var_*", "*_a", "*_[bc]", "impl*", "*"]
        self.random.shuffle(patterns)
        nodes = []
        for index, version in enumerate(module.versions or [""]):
            exported = [patterns.pop() for _ in range(self.random.randint(0, 3))] + ["probe_*"] * (
                index == 0
            )
            hidden = [patterns.pop()] if self.draw(0.3) else []
            text = "".join(
                f"{label}: {'; '.join(names)}; "
                for label, names in (("global", exported), ("local", hidden))
                if names
            )
            nodes.append(f"{version} {{ {text}}} {module.versions[index - 1] if index else ''};\n")
        return "".join(nodes)

    def choose_arguments(self, module):
        if module.is_executable:
            arguments = ["-dynamic-linker", "/lib64/ld-linux-x86-64.so.2", *["-pie"] * self.is_pie]
            optional = ["--export-dynamic", "--export-dynamic-symbol=fn_a"]
            if module.versions:  # GNU ld matches patterns to all of "name@VERSION" here.
                optional = ["-O1" if module.script else "--export-dynamic"]
        else:
            arguments = ["-shared", "-soname", f"{module.name}.so"]
            optional = ["-Bsymbolic", "-Bsymbolic-functions"]
        if self.draw(0.25):
            arguments.append(self.random.choice(optional))
        optional = [
            "--as-needed",
            "--gc-sections",
            "-znow",
            "--hash-style=sysv",
            "--exclude-libs=ALL",
            "-zibtplt",
        ]
        arguments += [option for option in optional if self.draw(0.15)]
        return arguments + ["-rpath", "$ORIGIN", "-rpath-link", "."]

    def add_module(self, name):
        is_executable = name == "main"
        dependencies = [other for other in self.modules if self.draw(0.8 if is_executable else 0.5)]
        self.random.shuffle(dependencies)
        owner = self.random.choice(self.modules).name if is_executable else name
        version_count = self.random.randint(1, 3) if self.draw(0.2 if is_executable else 0.7) else 0
        versions = [f"{owner.upper()}_{number}" for number in range(version_count)]
        module = Module(
            name, is_executable, dependencies or self.modules[-1:] * is_executable, versions
        )
        module.sources = [[] for _ in range(self.random.randint(1, 2))]
        module.has_archive = len(module.sources) > 1 and self.draw(0.4)
        if (versions and (not is_executable or self.draw(0.5))) or (
            not versions and self.draw(0.15)
        ):
            module.script = self.make_script(module)
        if not module.script:
            # The loader prefers the first version, and here each linker would choose the order.
            del versions[1:]
        self.modules.append(module)
        for symbol in FUNCTIONS + VARIABLES:
            if self.draw(0.3 if is_executable else 0.5) and self.can_define(module, symbol):
                is_versioned = versions and self.draw(0.5)
                add_definition = (
                    self.add_versioned_definitions if is_versioned else self.add_plain_definition
                )
                self.random.choice(module.sources).extend(add_definition(module, symbol))
        module.sources = [
            "\n".join(self.add_probe(module, index, lines)) + "\n"
            for index, lines in enumerate(module.sources)
        ]
        module.sources[0] += START * is_executable
        module.arguments = self.choose_arguments(module)
