#!/usr/bin/env python3
"""Times every command and library call beside its fastest peer, and prints a table of the ratios.

usage: bench/all.py [--publish] [PATTERN]

PATTERN chooses jobs by name. --publish rewrites the table and the chart of docs/performance.md.
"""

import argparse
import os
import re
import subprocess
from dataclasses import dataclass

import chart
import growth
import libraries
from timing import LODE, ROOT, SIZES, Result, Rows, race


@dataclass
class Job:
    """In `words`, "{}" is the size. A peer is a command that takes the same words, unless it has
    a "{}" of its own."""

    name: str
    command: str
    words: str
    peers: list[str]
    status: int = 0
    sizes: tuple[str, ...] = SIZES


def assembling(name: str, flags: str, yasm: bool = True) -> Job:
    return Job(name, "as", f"{flags} {{}}.asm -o out", ["nasm", "yasm"] if yasm else ["nasm"])


def linking(name: str, words: str, status: int = 0, sizes: tuple[str, ...] = SIZES) -> Job:
    return Job(name, "ld", f"{words} -o out", ["./ld.mold", "./ld.lld", "ld"], status, sizes)


def inspecting(command: str, flags: str, suffix: str, elfutils: bool = True) -> Job:
    peers = [command, f"llvm-{command}-14"]
    peers += [f"eu-{command} -B" if command == "nm" else f"eu-{command}"] if elfutils else []
    return Job(f"{command} {flags}".strip(), command, f"{flags} {{}}.{suffix}", peers)


JOBS = [
    Job("as, macros", "as", "-f elf64 -DARCH_X86_64=1 -DPIC=1 -Dprivate_prefix=ass -Ilibass/ "
        "{}.macros -o out", ["nasm"]),
    *(assembling(f"as -f {name}", f"-f {name}") for name in ("elf64", "win64", "macho64", "bin")),
    assembling("as -f ith", "-f ith", yasm=False),
    assembling("as -g", "-f elf64 -g", yasm=False),
    assembling("as -l", "-f elf64 -l out.list"),
    assembling("as -E", "-E", yasm=False),
    linking("ld", "@{}.link"),
    linking("ld, loose objects", "@{}.loose"),
    linking("ld, one object", "@{}.joined"),
    linking("ld -static", "@{}.static", sizes=("small",)),
    linking("ld -shared", "@{}.shared"),
    linking("ld -r", "-r @{}.objects"),
    linking("ld --gc-sections", "--gc-sections @{}.shared"),
    linking("ld --icf", "--icf=all @{}.shared"),
    linking("ld -Map", "-Map=out.map @{}.shared"),
    linking("ld -T, 156 patterns", "-T patterns.ld @{}.shared"),
    linking("ld, undefined symbols", "@{}.objects", status=1),
    inspecting("readelf", "-a -W", "so"),
    inspecting("readelf", "-S -s -W", "a"),
    inspecting("readelf", "--debug-dump=decodedline", "debug"),
    Job("readelf --json", "readelf", "--json -S -s {}.a",
        ["llvm-readobj-14 --elf-output-style=JSON -S -s {}.a"]),
    inspecting("nm", "-DC", "so"),
    inspecting("nm", "", "a"),
    inspecting("size", "", "a"),
    inspecting("objdump", "-d", "code", elfutils=False),
    inspecting("objdump", "-dl", "debug", elfutils=False),
    inspecting("objdump", "-r", "a"),
    Job("ldd", "ldd", "{}.program", ["ldd", "libtree -vv"]),
    Job("explain file", "explain file", "{}.so", ["readelf -lSdW --dyn-syms", "eu-readelf -lSds"]),
    Job("image", "image", "{}.rom -o out", ["objcopy -O binary {}.rom out"]),
    Job("image -O ihex", "image", "-O ihex {}.rom -o out",
        ["objcopy -O ihex {}.rom out", "llvm-objcopy-14 -O ihex {}.rom out"]),
    Job("explain call", "explain call", "'double f(int, float, char *)'",
        ["gcc -O1 -S -xc {}.call -o out"], sizes=("small",)),
    Job("explain stack", "explain stack", "-- {}.program one two",
        ["gdb -nx -batch -ex starti -ex 'x/40gx $rsp' --args ./{}.program one two"],
        sizes=("small",)),
    Job("build", "build", "{}.bare.asm -o out",
        [f"sh -c '{name} -f elf64 {{}}.bare.asm -o out.o && ld out.o -o out'"
         for name in ("nasm", "yasm")]),
    Job("run --loader=own", "run --loader=own", "./{}.program --version",
        ["./{}.program --version"]),
    Job("run a source", "run", "{}.main.asm",
        ["sh -c 'nasm -f elf64 {}.main.asm -o out.o && gcc out.o -o out && ./out'"]),
    Job("boot", "boot", "{}.guest",
        ["qemu-system-x86_64 -nodefaults -display none -no-reboot -m 256 -kernel vmlinuz "
         "-initrd {}.cpio -append 'quiet panic=-1'"], sizes=("small",)),
]


def measure(job: Job, size: str) -> Result:
    ours = f"{LODE} {job.command} {job.words}".replace("{}", size)
    peers = [(peer if "{}" in peer else f"{peer} {job.words}").replace("{}", size)
             for peer in job.peers]
    return race(ours, peers, job.status)


def show_result(result: Result | None) -> str:
    if not result:
        return ""
    time, unit = result.seconds * 1e3, "ms"
    for smaller_unit, below in (("µs", 0.1), ("ns", 1)):
        if time >= below:
            break
        time, unit = time * 1e3, smaller_unit
    digits = 2 if time < 1 else 1 if time < 100 else 0
    return f"**{result.ratio:.1f}x** {result.peer}, {time:.{digits}f} {unit}"


def show_row(name: str, results: list[Result | None]) -> str:
    peaks = [f"{result.megabytes:.0f}" for result in results if result and result.megabytes]
    return f"| `{name}` | {' | '.join(map(show_result, results))} | {' / '.join(peaks)} |"


def publish(table: str, rows: Rows) -> None:
    page = ROOT / "docs/performance.md"
    old_table = r"(?m)^\| Job \| Small.*\n(?:\|.*\n)*"
    page.write_text(re.sub(old_table, lambda _: table, page.read_text()))
    ratios = {name: [result.ratio if result else None for result in results]
              for name, results in rows.items()}
    (ROOT / "docs/images/performance.svg").write_text(chart.draw(ratios, SIZES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    if options.publish and options.pattern:
        parser.error("--publish needs all the jobs")
    os.chdir(subprocess.check_output([ROOT / "bench/inputs.sh"], text=True).strip())
    os.environ["LC_ALL"] = "C"

    heading = "| Job | Small | Large | Tenfold | Peak MB |\n|---|---|---|---|---|\n"
    print(heading, end="")
    rows: Rows = {}
    for job in JOBS:
        if re.search(options.pattern, job.name):
            rows[job.name] = [measure(job, size) if size in job.sizes else None for size in SIZES]
            print(show_row(job.name, rows[job.name]), flush=True)
    for library, measure_calls in libraries.MEASURES.items():
        if re.search(options.pattern, library):
            calls: Rows = {}
            measure_calls(calls)
            print(*(show_row(*row) for row in calls.items()), sep="\n", flush=True)
            rows |= calls
    print()
    growth.print_table(options.pattern)
    if options.publish:
        publish(heading + "".join(show_row(*row) + "\n" for row in rows.items()), rows)


if __name__ == "__main__":
    main()
