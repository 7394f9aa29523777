#!/usr/bin/env bash
# Runs the formatter and every linter over the files that git knows or would add.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

echo "clang-format"
files '*.c' '*.h' '*.cpp' | xargs -0 clang-format-22 --dry-run --Werror

echo "layers"
scripts/check_layers.py

echo "shellcheck"
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR

echo "flake8"
files '*.py' | xargs -0 -r flake8

echo "mypy"
files '*.py' ':!tests/' | xargs -0 -r mypy

# clang-tidy needs only each file's flags, and the files that #embed names.
echo "clang-tidy"
CC=clang-22 cmake -S . -B build-lint --log-level=WARNING -DLODE_TESTS=ON -DLODE_LTO=OFF >/dev/null
cmake --build build-lint --target monitor32 monitor64 >/dev/null
# A file that several targets share is checked once for each word size.
python3 - build-lint/compile_commands.json <<'END'
import json, pathlib, sys
path = pathlib.Path(sys.argv[1])
entries = {(entry["file"], "-m32" in entry["command"]): entry
           for entry in reversed(json.loads(path.read_text()))}
path.write_text(json.dumps(list(entries.values())))
END
files 'tests/windows/programs/*.c' | xargs -0 -I{} \
    clang-tidy-22 --quiet {} -- --target=x86_64-w64-mingw32 -w
for board in mps2_an385:thumbv7m-none-eabi riscv_virt:riscv64 start:riscv32; do
    clang-tidy-22 --quiet "bootloader/boards/${board%:*}.c" -- --target="${board#*:}" -std=c23 \
        -ffreestanding -Iinclude
done
files '*.c' ':!tests/windows/programs/' ':!bootloader/boards/' |
    xargs -0 -n 1 -P "${JOBS:-$(nproc)}" \
    clang-tidy-22 -p build-lint --quiet --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-I"$PWD/src"
