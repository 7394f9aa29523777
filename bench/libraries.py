"""Times the calls of lode's libraries beside their peers, in the current directory."""

import os
import re
import statistics
import subprocess
from pathlib import Path

from timing import LODE, ROOT, SIZES, Result, Rows

ROUNDS = 15
SHARED_OBJECTS = ("libz.so.1", "libcrypto.so.3", "libLLVM-14.so.1")
DLLS = ("zlib1.dll", "libquadmath-0.dll", "libstdc++-6.dll")


def build(source: str, output: str, flags: str, compiler: str = "cc") -> list[str]:
    subprocess.run([compiler, "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/include", ROOT / "bench" / source,
                    f"-L{LODE.parent}", *flags.split(), "-o", output], check=True)
    return [f"./{output}"]


def race(ours: list[str], theirs: list[str], calls: dict[str, str], rows: Rows,
         names: str = "") -> None:
    """Each program prints the seconds of each call. `calls` has the peer's name for each. A round
    is a process, since many libraries cannot be unloaded."""
    rounds = [[float(word) for command in (ours, theirs)
               for word in subprocess.check_output(command, input=names, text=True).split()]
              for _ in range(ROUNDS)]
    medians = [statistics.median(column) for column in zip(*rounds)]
    for (call, peer), own, other in zip(calls.items(), medians, medians[len(calls):]):
        rows.setdefault(call, []).append(Result(own, other, peer, None))


def functions_of(pattern: str, *command: str | Path) -> str:
    return "\n".join(re.findall(pattern, subprocess.check_output(command, text=True), re.MULTILINE))


def measure_dl(rows: Rows) -> None:
    ours = build("shared_library.c", "with_dl", "-DUSE_DL -llode-dl")
    theirs = build("shared_library.c", "with_glibc", "")
    calls = {"lode_dl_open": "dlopen", "lode_dl_symbol, at first": "dlsym",
             "lode_dl_symbol, later": "dlsym"}
    for name in SHARED_OBJECTS:
        names = functions_of(r" T (\w+)(?:@@.*)?$", "nm", "-D", f"/usr/lib/x86_64-linux-gnu/{name}")
        race([*ours, name], [*theirs, name], calls, rows, names)


def measure_pe(rows: Rows) -> None:
    ours = build("shared_library.c", "with_pe", "-DUSE_PE -llode-pe -lm")
    theirs = build("shared_library.c", "with_wine.exe", "-static -pthread",
                   "x86_64-w64-mingw32-gcc")
    calls = {"lode_pe_open": "Wine", "lode_pe_function, at first": "Wine",
             "lode_pe_function, later": "Wine"}
    os.environ.update(WINEPREFIX=str(Path("wine").resolve()), WINEDEBUG="-all")
    subprocess.run("wineboot --init && wineserver --wait && wineserver --persistent && wineboot",
                   shell=True, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for name in DLLS:
            names = functions_of(r"^\t\[ *\d+\] (\w+)$", "objdump", "-p", name)
            race([*ours, f"./{name}"], ["wine", *theirs, name], calls, rows, names)
    finally:
        subprocess.run(["wineserver", "--kill"], check=True)


def measure_load(rows: Rows) -> None:
    ours = build("load_library.c", "with_load", "-DUSE_LOAD -llode-load")
    theirs = build("load_library.c", "with_libelf", "-lelf")
    for size in SIZES:
        race([*ours, f"{size}.rom"], [*theirs, f"{size}.rom"], {"lode_load": "libelf"}, rows)


MEASURES = {"lode_dl": measure_dl, "lode_pe": measure_pe, "lode_load": measure_load}
