#!/usr/bin/env bash
# usage: packaging/from_help.sh LODE DIR
# Writes the man pages and the completions for bash and zsh. They come from each command's --help,
# which comes from its table of options.
set -euo pipefail
lode=$1
directory=$2
here=$(dirname "$0")

# describe SUMMARY [WORD...]: the command, its options and its subcommands, as rows with tabs.
describe() {
    local words=("${@:2}") name summary
    printf 'command\t%s\t%s\n' "${words[*]}" "$1"
    "$lode" "${words[@]}" --help | awk -f "$here/help_rows.awk"
    "$lode" "${words[@]}" --help | awk -f "$here/help_rows.awk" |
        while IFS=$'\t' read -r kind name summary; do
            [[ $kind != subcommand ]] || describe "$summary" "${words[@]}" "$name"
        done
}

mkdir -p "$directory/man1"
describe 'assemble, link, load and inspect x86 programs' >"$directory/rows"
awk -v directory="$directory/man1" -v version="$("$lode" --version)" -f "$here/manual.awk" "$directory/rows"
awk -v shell=bash -f "$here/completion.awk" "$directory/rows" | cat - "$here/complete.bash" >"$directory/lode"
awk -v shell=zsh -f "$here/completion.awk" "$directory/rows" | cat - "$here/complete.zsh" >"$directory/_lode"
