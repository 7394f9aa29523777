"""Links random graphs of shared libraries with lode and with GNU ld, and compares the results.

usage: library_graph_test.py [FIRST_SEED [COUNT]]

Both linkers must accept the same modules, and give them the same dependencies, dynamic symbols and
versions. Both programs must find the same definitions at run time, and agree on which addresses
are equal. With KEEP=1 in the environment, the files of a seed that differs are not deleted.
"""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from library_graph_generator import Generator

LINKERS = {"gnu": ["ld.bfd"], "lode": [os.environ["LODE"], "ld"]}
# GNU ld's errors for valid references to versions: interposed ones, and weak undefined ones.
GNU_LD_LIMITS = rb"unresolvable R_X86_64|no symbol version section"


def run(command, directory):
    return subprocess.run(command, cwd=directory, capture_output=True, timeout=60)


def assemble_module(module, directory):
    """Returns the linker's input arguments, relative to a subdirectory of `directory`."""
    inputs = []
    for index, source in enumerate(module.sources):
        stem = f"{module.name}_{index}"
        (directory / f"{stem}.s").write_text(source)
        subprocess.run(["as", f"{stem}.s", "-o", f"{stem}.o"], cwd=directory, check=True)
        if index and module.has_archive:
            subprocess.run(["ar", "rc", f"{stem}.a", f"{stem}.o"], cwd=directory, check=True)
        inputs.append(f"../{stem}.{'a' if index and module.has_archive else 'o'}")
    if module.script:
        (directory / f"{module.name}.map").write_text(module.script)
        inputs.append(f"--version-script=../{module.name}.map")
    return inputs + [f"{dependency.name}.so" for dependency in module.dependencies]


def describe_module(path):
    """Returns the dependencies, versions and dynamic symbols of the file, as a set of strings."""
    listing = run(["readelf", "-WdV", "--dyn-syms", path], None).stdout.decode()
    facts = {f"needs {name}" for name in re.findall(r"\(NEEDED\).*\[(.*)\]", listing)}
    facts |= {
        f"defines version {name}"
        for name in re.findall(r"Index: \d+ +Cnt: \d+ +Name: (\S+)", listing)
    }
    for kind, binding, visibility, section, name in re.findall(
        r"\d+: \w+ +\d+ (\w+) +(\w+) +(\w+) +(\w+) (\S+)", listing
    ):
        # Only lode exports all other names of a variable that an executable has a copy of.
        if binding != "LOCAL" and not (path.stem == "main" and name.startswith("impl")):
            facts.add(f"{name}: {binding} {visibility} {'undefined' if section == 'UND' else kind}")
    return facts


def describe_run(directory):
    """Replaces each address in the program's records with the index of its first occurrence."""
    result = run(["./main.so"], directory)
    records = list(struct.iter_unpack("<QQ", result.stdout))
    addresses = [address for address, _ in records]
    return result.returncode, [(addresses.index(address), value) for address, value in records]


def compare_seed(seed, directory):
    """Returns "same", "rejected" if GNU ld rejects a module, or a description of a difference."""
    for name in LINKERS:
        (directory / name).mkdir()
    for module in Generator(seed).modules:
        arguments = [
            *module.arguments,
            *assemble_module(module, directory),
            "-o",
            f"{module.name}.so",
        ]
        results = {
            name: run(command + arguments, directory / name) for name, command in LINKERS.items()
        }
        context = f"ld {' '.join(arguments)}\n"
        if all(result.returncode == 1 for result in results.values()):
            return "rejected"
        if results["lode"].returncode == 0 and re.search(GNU_LD_LIMITS, results["gnu"].stderr):
            return "rejected"
        if module.is_executable and not results["lode"].returncode and results["gnu"].returncode:
            # GNU ld rejects some valid uses of versions that are not the default.
            if run(["env", "LD_BIND_NOW=1", "./main.so"], directory / "lode").returncode == 0:
                return "rejected"
        if any(result.returncode for result in results.values()):
            return context + "".join(
                f"{name}: {result.stderr.decode()}\n" for name, result in results.items()
            )
        gnu, lode = (describe_module(directory / name / f"{module.name}.so") for name in LINKERS)
        if gnu != lode:
            return context + f"only GNU ld: {sorted(gnu - lode)}\nonly lode: {sorted(lode - gnu)}"
    gnu, lode = (describe_run(directory / name) for name in LINKERS)
    return "same" if gnu == lode else f"at run time\nGNU ld: {gnu}\nlode:   {lode}"


def main():
    first_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 60
    results = []
    for seed in range(first_seed, first_seed + count):
        directory = Path(tempfile.mkdtemp(prefix=f"graph{seed}-"))
        results.append(compare_seed(seed, directory))
        differs = results[-1] not in ("same", "rejected")
        if differs:
            print(f"seed {seed}: {results[-1]}", flush=True)
        if not (differs and os.environ.get("KEEP")):
            shutil.rmtree(directory)
    same_count, rejected_count = results.count("same"), results.count("rejected")
    different_count = count - same_count - rejected_count
    print(f"{same_count} same, {rejected_count} rejected by GNU ld, {different_count} different")
    assert different_count == 0 and same_count > count // 2


if __name__ == "__main__":
    main()
