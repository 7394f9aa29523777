"""Seeded random sources give NASM's bytes. Usage: random_test.py [COUNT [FIRST_SEED]]"""

import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LODE = os.environ.get("LODE", str(Path(__file__).parents[2] / "build/lode"))
REGISTERS = "eax ecx edx ebx esp ebp esi edi".split()
OPERATORS = "+ - * | & ^ << >> >>> == != < <= > >= && || ^^".split()


def expression(rng, leaves, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(leaves)
    left, right = (expression(rng, leaves, depth - 1) for _ in range(2))
    return rng.choice([
        f"{left} {rng.choice(OPERATORS)} {right}",
        f"({left}{rng.choice(OPERATORS)}{right})",
        f"({left} ? {right} : 3)",
        f"({left}) {rng.choice(['/', '//', '%', '%%'])} (({right})&7|1)",
        f"{rng.choice('-~!')}({left})",
    ])


def address(rng, constants):
    base, index = rng.choice(REGISTERS[3:]), rng.choice(REGISTERS[:3])
    terms = [base, rng.choice([index, f"{index}*{rng.choice([1, 2, 4, 8])}"]),
             rng.choice(constants), str(rng.choice([0, 4, 127, 128]))]
    return "[" + "+".join(rng.sample(terms, rng.randint(1, 4))) + "]"


def layout_source(rng, size=120, only_jumps=False):
    """Sizes that depend on each other, on later constants and on the order of the passes."""
    labels = [f"L{n}" for n in range(max(3, size // 6))]
    constants = [f"C{n}" for n in range(4)]
    lines = [f"{name}:" for name in labels]
    for _ in range(size):
        lines.insert(rng.randint(0, len(lines)), None)
    seen = 0
    for place, line in enumerate(lines):
        if line:
            seen += 1
            continue
        step = rng.choice([-2, -1, 0, 0, 1, 2, 5, -40, 40])
        near, other = labels[min(max(seen + step, 0), len(labels) - 1)], rng.choice(labels)
        choices = [f"jmp {near}", f"jz {near}", f"jl {near}", f"call {other}",
                   f"times {rng.choice([1, 3, 9, 30])} nop", f"dd {other}"]
        if rng.random() < 0.3:
            choices.append(f"align {rng.choice([2, 4, 16, 32])}")
        if not only_jumps:
            choices += [f"mov eax, {address(rng, constants)}", f"add ebx, {rng.choice(constants)}",
                        f"push {near}-{other}", f"lea ecx, [ebx+{near}-{other}]", f"jmp {near}+2",
                        f"times ($-$$)&{rng.choice([1, 3])} db 1", f"dw {other}-$", ".x: jmp .x"]
            if rng.random() < 0.1:
                choices = ["%if ($-$$) & 2\n nop\n%else\n times 5 int3\n%endif",
                           "%assign HERE $-$$\n dd HERE"]
        lines[place] = rng.choice(choices).replace(".x", f".x{place}")
    for name in [] if only_jumps else constants:
        value = rng.choice(["4", "0", "200", "-128", "-".join(rng.sample(labels, 2))])
        lines.insert(rng.randint(0, len(lines)), f"{name} equ {value}")
    smart = not only_jumps and rng.random() < 0.4
    mode = rng.choice(["p6", "k7", "k8", "nop", "generic, nojmp"])
    header = "bits 32\nstart:\n" + f"%use smartalign\nalignmode {mode}\n" * smart
    return header + "\n".join(lines) + "\n"


def jumps_source(rng):
    return layout_source(rng, size=9000, only_jumps=True)


class MacroWriter:
    """Random uses of the preprocessor, whose every result is stored as a string or a number."""

    def __init__(self, rng):
        self.rng = rng
        self.macros = []

    def text(self, inside):
        rng = self.rng
        pieces = ["a", "b", "A", "v", "v1", "n", "m", "1", "2", "0x10", "1e", ".", "+", "-", "<",
                  "' '", "e", "%+", "%[n]", "%$c", "f(a)", "f(n+1)", "g(1,b)", "g({a,b},)", "h",
                  "i(2)", "(", ")", "%eval(n*2)", "%count(a,b)", "%isnum(v1)", "%str(a b)"]
        pieces += ["%1", "%2", "%3", "%0", "%%t", "%?", "%{1}", "%{1:1}"] * 2 * inside
        chosen = rng.choices(pieces, k=rng.randint(0, 4))
        if chosen.count("(") != chosen.count(")") or chosen[:1] == ["%+"]:
            return "a"
        return "".join(piece + rng.choice(["", " "]) for piece in chosen)

    def condition(self, inside):
        rng = self.rng
        numbers = ["n", "m", "1", "2", "i(m)", "w %+ n"] + ["%0"] * inside
        return rng.choice([
            f" {expression(rng, numbers)}", f" {expression(rng, numbers)}",
            f"{rng.choice(['', 'n'])}{rng.choice(['idn', 'idni'])} "
            f"{self.text(inside)},{self.text(inside)}",
            f"{rng.choice(['num', 'id', 'str', 'empty', 'token', 'nnum'])} {self.text(inside)}",
            f"def {rng.choice(['a', 'b', 'v', 'v1', 'A'])}"])

    def block(self, inside, depth):
        return "\n".join(self.statement(inside, depth) for _ in range(self.rng.randint(1, 4)))

    def statement(self, inside, depth):
        rng = self.rng
        kind = rng.randrange(10 if depth else 7)
        name = rng.choice(["a", "b", "v", "v1", "h", "%$c"] + ["%%t"] * inside)
        if kind == 0:
            return f"%{rng.choice(['define', 'xdefine'])} {name} {self.text(inside)}"
        if kind == 1:
            return rng.choice([f"%undef {name}", "%assign n (n+1)&3", "%assign w1 w1+1",
                               f"%assign m {expression(rng, ['n', '1', '7'])}",
                               f"%define i(x) (x{rng.choice('+*')}w %+ n)"])
        if kind in (2, 3):
            return f"%defstr s {self.text(inside)}\ndb s, 0"
        if kind == 4:
            return rng.choice(["%rotate 1", "%%l:", "db %0"]) if inside else "db n"
        if kind in (5, 6):
            arguments = [rng.choice(["%s", "%s", "{%s}"]) % self.text(inside)
                         for _ in range(rng.randint(1, 4))]
            return f"{rng.choice(self.macros)} {', '.join(arguments)}" if self.macros else ""
        inner = [self.block(inside, depth - 1) for _ in range(3)]
        if kind == 7:
            return f"%rep {rng.randint(0, 4)}\n{inner[0]}\n%endrep"
        return (f"%if{self.condition(inside)}\ndb 1\n{inner[0]}\n%elif{self.condition(inside)}\n"
                f"db 2\n{inner[1]}\n%else\ndb 3\n{inner[2]}\n%endif")

    def source(self):
        rng = self.rng
        lines = ["%push", "%assign n 0", "%assign m 1", "%define i(x) (x+w %+ n)",
                 *(f"%assign w{n} {n}" for n in range(4)),
                 f"%define f(x) {self.text(0)} x {self.text(0)}", "%define g(x,y) y %+ x %, y"]
        for index in range(3):
            counts = rng.choice(["1-*", "1+", "1-3+ p, q", "1-4 p", "1-2+"])
            lines += [f"%macro m{index}_ {counts}", self.block(1, 2), "%endmacro"]
            self.macros.append(f"m{index}_")
        return "\n".join([*lines, *(self.block(0, 2) for _ in range(3)), "%pop", ""])


def macro_source(rng):
    return MacroWriter(rng).source()


def replace_elif(source):
    """NASM hides the errors in %elif, but not in an %if inside %else. Each %if has one %elif."""
    if "%elif" not in source:
        return source
    return source.replace("%elif", "%else\n%if").replace("%endif", "%endif\n%endif")


def data_source(rng):
    """Avoids NASM's faults: floats just above the largest of their format, and rounding ties."""
    lines = []
    for _ in range(60):
        directive, largest = rng.choice([("db", 1), ("dw", 3), ("dd", 37), ("dq", 307),
                                         ("dt", 4900), ("do", 4900)])
        digits = str(rng.randrange(10 ** rng.randint(1, 25)))
        number = rng.choice([f"{digits[0]}.{digits[1:]}e{rng.randint(-largest - 9, largest)}",
                             f"{rng.randrange(10 ** min(largest + 1, 9))}.{rng.choice('37')}",
                             f"0x0.{rng.randrange(1 << 70):x}p{rng.randint(-160, 3 * largest)}"])
        lines.append(f"{directive} {rng.choice('+-')}{number}")
        lines.append(f"dq {expression(rng, ['1', '-7', '0xffff_ffff', '63', '0b101', '`a`'], 3)}")
    return "\n".join(lines)


def remove_large_shifts(source, messages):
    """Removes the lines with a shift count above 63, which NASM truncates. True if any."""
    numbers = {int(number) for number in re.findall(r":(\d+):\d+: warning: the shift", messages)}
    lines = enumerate(source.read_text().split("\n"), 1)
    source.write_text("\n".join(line for number, line in lines if number not in numbers))
    return bool(numbers)


def assemble(command, source, output):
    done = subprocess.run([*command, "-f", "elf32", source, "-o", output],
                          capture_output=True, text=True, errors="replace")
    assert done.returncode in (0, 1) or "nasm" in command, done.stderr
    return output.read_bytes() if done.returncode == 0 else None, done.stderr


def main(count=150, first_seed=0):
    failures = 0
    with tempfile.TemporaryDirectory() as directory:
        source, output = Path(directory, "random.asm"), Path(directory, "random.o")
        for make, share in ((macro_source, 2), (layout_source, 1), (data_source, 0.1),
                            (jumps_source, 0.02)):
            seeds = range(first_seed, first_seed + int(count * share))
            compared = 0
            for seed in seeds:
                source.write_text(make(random.Random(seed)))
                got, messages = assemble([LODE, "as"], source, output)
                if "pasting on this line" in messages:  # NASM would go on for ever
                    continue
                if make is data_source and remove_large_shifts(source, messages):
                    got, messages = assemble([LODE, "as"], source, output)
                if got is None:
                    source.write_text(replace_elif(source.read_text()))
                expected, _ = assemble(["prlimit", "--cpu=2", "--core=0", "nasm"], source, output)
                if expected is None:
                    continue
                compared += 1
                if got != expected:
                    failures += 1
                    print(f"{make.__name__}, seed {seed}: differs\n{messages[-300:] * (not got)}")
            print(f"{make.__name__}: NASM accepted {compared} of {len(seeds)}")
            assert compared >= len(seeds) // 3
    sys.exit(failures > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
