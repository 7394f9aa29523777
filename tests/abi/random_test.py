"""`explain call --asm` against gcc, on seeded random prototypes.

Each prototype runs three ways: lode's caller with gcc's callee, gcc's caller with lode's callee,
and lode's two halves together. gcc's side compares every member that it gets.

usage: random_test.py [COUNT [SEED]]     COUNT prototypes for each convention
"""
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LODE = os.environ.get("LODE", str(Path(__file__).resolve().parents[2] / "build/lode"))
BATCH = 100
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
WIDE_VECTORS = [name for name, flag in [("__m256", "avx"), ("__m512", "avx512f")]
                if flag in CPU_FLAGS]
INTEGERS = {"char": 8, "unsigned char": 8, "short": 16, "unsigned short": 16, "int": 32,
            "unsigned": 32, "long long": 64}
PROMOTED = {"char": "int", "unsigned char": "int", "short": "int", "unsigned short": "int",
            "_Bool": "int", "float": "double"}
ATTRIBUTES = {"sysv": "", "win64": "ms_abi", "cdecl": "cdecl", "stdcall": "stdcall"}

PRELUDE = """
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
typedef int __m64 __attribute__((vector_size(8)));
typedef float __m128 __attribute__((vector_size(16)));
typedef float __m256 __attribute__((vector_size(32)));
typedef float __m512 __attribute__((vector_size(64)));
static int failures;
static void check(int is_right, const char *what)
{
    if (!is_right)
        failures += printf("%s\\n", what);
}
#define SAME(got, sent, size) check(!memcmp(&(got), &(sent), size), #sent)
#define SAME_BITS(got, sent) check((got) == (sent), #sent)
#ifdef __x86_64__
#define STACK(into) __asm__ volatile("mov %%rsp, %0" : "=r"(into) : : "memory")
#else
#define STACK(into) __asm__ volatile("mov %%esp, %0" : "=r"(into) : : "memory")
#endif
/* gcc's own va_arg does not follow the addresses that its ms_abi callers pass. */
#define MS_ARG(list, type) (sizeof(type) > 8 || sizeof(type) & (sizeof(type) - 1) \\
    ? *va_arg(list, type *) : *(type *)((list += 8) - 8))
"""


class Case:
    """A type is its name in C and its leaves: the paths and sizes of the scalars within it."""

    def __init__(self, abi, seed):
        self.abi = abi
        self.random = random.Random(f"{abi} {seed}")
        self.name = f"f{seed}"
        self.definitions = []
        self.scalars = self.choose_scalars()
        self.is_variadic = False
        self.result = None if self.chance(0.1) else self.new_type(0)
        count = self.random.choice([0, 1, 2, 3, 4, 5, 6, 8, 10, 14])
        self.is_variadic = count > 0 and self.chance(0.2)
        self.arguments = [self.new_type(0) for _ in range(count)]
        self.named = self.random.randint(1, count) if self.is_variadic else count

    def chance(self, probability):
        return self.random.random() < probability

    def choose_scalars(self):
        integers = [*INTEGERS, "long", "void *", "_Bool"]
        floats = ["float", "double"] * 4
        rare = ["long double", "float _Complex", "double _Complex", "long double _Complex",
                "__float128", "__m128", *WIDE_VECTORS]
        if self.abi in ("sysv", "win64"):
            rare += ["__int128", "__m64"]
        elif self.chance(0.1):
            return [*integers, "__m64", "__m64", "__m128"]  # MMX and the x87 share registers
        return self.random.choice([integers + floats, floats, integers + floats + rare,
                                   floats + rare])

    def new_type(self, depth):
        if depth < 3 and self.chance(0.2 if depth else 0.4):
            return self.new_record(depth)
        name = self.random.choice(self.scalars)
        if depth and self.is_variadic and name in WIDE_VECTORS:
            name = "__m128"  # gcc 12 crashes on va_arg of a union with a wider one
        if depth and name == "__m64" and self.abi in ("cdecl", "stdcall"):
            name = "int"  # against the psABI, gcc aligns some unions that hold one to 4
        if name == "long double _Complex":
            return name, [("__real__ {}", "10"), ("__imag__ {}", "10")]
        return name, [("{}", "10" if name == "long double" else f"sizeof({name})")]

    def new_record(self, depth):
        is_packed = self.chance(0.1)
        keyword = "union" if self.chance(0.2) else "struct"
        members, leaves = [], []
        for index in range(self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 6])):
            member = f"m{index}"
            if not is_packed and self.chance(0.1):
                name = self.random.choice(list(INTEGERS))
                if keyword == "struct" and index and self.chance(0.2):
                    members.append(f"{name} : {self.random.randint(0, INTEGERS[name])};")
                members.append(f"{name} {member} : {self.random.randint(1, INTEGERS[name])};")
                leaves.append(("{}." + member, None))
                continue
            name, inner = self.new_type(depth + 1)
            length = self.random.choice([1, 2, 3, 5]) if self.chance(0.15) else 0
            paths = [f"{member}[{at}]" for at in range(length)] or [member]
            members.append(f"{name} {member}[{length}];" if length else f"{name} {member};")
            leaves += [(leaf.format("{}." + path), size) for path in paths for leaf, size in inner]
        attribute = "__attribute__((packed))" if is_packed else ""
        if self.chance(0.05):
            attribute += f" __attribute__((aligned({self.random.choice([8, 16, 32])})))"
        tag = f"{keyword} {self.name}_{len(self.definitions)}"
        self.definitions.append(f"{tag} {{ {' '.join(members)} }} {attribute};")
        return tag, leaves

    def head(self, name, lists_unnamed=False):
        words = [f"{kind} a{index + 1}" for index, (kind, _) in enumerate(self.arguments)]
        if self.is_variadic:
            words[self.named:] = ["...", *(words[self.named:] if lists_unnamed else [])]
        result = self.result[0] if self.result else "void"
        return f"{result} {name}({', '.join(words) or 'void'})"

    def prototype(self):
        return " ".join([*self.definitions, self.head(self.name, lists_unnamed=True)])

    def values(self):
        """The label, type and leaves of each argument as it travels, and of the result."""
        for index, (name, leaves) in enumerate(self.arguments):
            if index >= self.named and name in PROMOTED:
                name, leaves = PROMOTED[name], [("{}", f"sizeof({PROMOTED[name]})")]
            yield str(index + 1), name, leaves
        if self.result:
            yield "result", *self.result

    def assembly(self):
        """The three uses of the program, each under a name of its own."""
        text = subprocess.check_output(
            [LODE, "explain", "call", "--abi", self.abi, "--asm", self.prototype()], text=True)
        for use, macro in [("caller", "ONLY_CALLER"), ("callee", "ONLY_CALLEE"), ("both", "BOTH")]:
            name = f"{self.name}_{use}"
            copy = re.sub(rf"\b{self.name}(?=_sent|_got|\b)", name, text)
            copy = re.sub(r"\bmain\b", f"{name}_main", copy)
            yield f"%define {macro}\n"
            for label, _, _ in self.values():
                yield f"global {name}_sent_{label}, {name}_got_{label}\n"
            yield f"{copy}%undef {macro}\n%unmacro copy 3\n%unmacro compare 3\n"

    def gcc_callee(self, attribute):
        name = f"{self.name}_caller"
        yield f"{attribute} {self.head(name)} {{"
        is_win64 = self.abi == "win64"
        if self.is_variadic:
            prefix = "__builtin_ms_" if is_win64 else "__builtin_"
            yield f"{prefix}va_list list; {prefix}va_start(list, a{self.named});"
        for label, kind, leaves in self.values():
            if label == "result":
                yield f"return {name}_sent_result;"
                continue
            if int(label) > self.named:
                yield f"{kind} a{label} = {'MS_ARG' if is_win64 else 'va_arg'}(list, {kind});"
            yield from generate_comparisons(f"a{label}", f"{name}_sent_{label}", leaves)
        yield "}"

    def gcc_caller(self, attribute):
        name = f"{self.name}_callee"
        yield f"{attribute} {self.head(name)};"
        yield f"int {self.name}_caller_main(void), {self.name}_both_main(void);"
        yield f"static void run_{self.name}(void) {{ void *before, *after; STACK(before);"
        sent = ", ".join(f"{name}_sent_{index + 1}" for index in range(len(self.arguments)))
        yield f"{f'{name}_got_result = ' if self.result else ''}{name}({sent});"
        yield f'STACK(after); check(before == after, "{self.name}: the stack"); __asm__("emms");'
        yield f'{self.name}_caller_main(); __asm__("emms");'
        yield f'check({self.name}_both_main() == 0, "{self.name}: both halves");'
        for label, _, leaves in self.values():
            for use in [name, f"{self.name}_caller"][:1 + (label == "result")]:
                yield from generate_comparisons(f"{use}_got_{label}", f"{use}_sent_{label}", leaves)
        yield "}"

    def c_source(self):
        attribute = f"__attribute__(({ATTRIBUTES[self.abi]}))"
        lines = list(self.definitions)
        for label, kind, _ in self.values():
            lines += [f"extern {kind} {self.name}_{use}_{role}_{label};"
                      for use in ("caller", "callee") for role in ("sent", "got")]
        text = "\n".join([*lines, *self.gcc_callee(attribute), *self.gcc_caller(attribute), ""])
        # On Linux, ms_abi leaves `long` at 8 bytes.
        return re.sub(r"(?<!long )\blong\b(?! long| double)", "int", text) \
            if self.abi == "win64" else text


def generate_comparisons(got, sent, leaves):
    for path, size in leaves:
        pair = f"{path.format(got)}, {path.format(sent)}"
        yield f"SAME({pair}, {size});" if size else f"SAME_BITS({pair});"


def run_batch(abi, seeds, directory):
    cases = [Case(abi, seed) for seed in seeds]
    is_32_bit = abi in ("cdecl", "stdcall")
    (directory / "lode.asm").write_text("".join(part for case in cases for part in case.assembly()))
    runs = "".join(f"run_{case.name}();" for case in cases)
    (directory / "gcc.c").write_text(PRELUDE + "".join(case.c_source() for case in cases)
                                     + f"int main(void) {{ {runs} return failures > 0; }}\n")
    flags = ["-m32" if is_32_bit else "-m64", "-msse2", "-mmmx", "-maccumulate-outgoing-args"]
    flags += [flag for flag, name in [("-mavx", "__m256"), ("-mavx512f", "__m512")]
              if name in WIDE_VECTORS]
    flags += ["-mms-bitfields"] * (abi == "win64")
    subprocess.run([LODE, "as", "-f", "elf32" if is_32_bit else "elf64", "lode.asm"],
                   cwd=directory, check=True)
    subprocess.run(["gcc", "-w", "-Wno-psabi", "-no-pie", "-fno-pie", *flags, "gcc.c", "lode.o"],
                   cwd=directory, check=True)
    result = subprocess.run(["./a.out"], cwd=directory, text=True, stdout=subprocess.PIPE)
    for case in cases:
        wrong = re.findall(rf"^.*\b{case.name}[_:].*$", result.stdout, re.MULTILINE)
        if wrong:
            print(f"--abi {abi} '{case.prototype()}'\n    differs in {wrong[0]}")
    if result.returncode < 0:
        print(f"--abi {abi}: signal {-result.returncode} for the seeds in {seeds}")
    return result.returncode == 0


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else BATCH
    first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    with tempfile.TemporaryDirectory() as directory:
        results = [run_batch(abi, range(start, min(start + BATCH, first + count)), Path(directory))
                   for abi in ATTRIBUTES for start in range(first, first + count, BATCH)]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
