# shellcheck shell=bash
# Sourced by the benchmarks and the checks on real projects, which fetch what they need from Debian.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
LODE=${LODE:-$ROOT/build/lode}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lode-bench
JOBS=${JOBS:-$(nproc)}

# need PACKAGE...: installs those that are missing.
need() {
    "$ROOT/scripts/setup.sh" -- "$@" >&2
}

# debian_source PACKAGE: prints the directory of its unpacked source. The lists of source packages
# are kept in the cache, so that apt's own set-up is left alone.
debian_source() {
    local directory=$CACHE/source/$1 apt=$CACHE/apt
    local options=("-oDir::Etc::sourcelist=$apt/sources.list" "-oDir::Etc::sourceparts=$apt/parts"
        "-oDir::State::lists=$apt/lists" -oDir::Cache::pkgcache= -oDir::Cache::srcpkgcache=)
    # First, so that after a failure the caller has a directory that is missing, and no empty word.
    echo "$directory/tree"
    if [[ ! -d $directory/tree ]]; then
        need dpkg-dev
        if ! compgen -G "$apt/lists/*Sources*" >/dev/null; then
            mkdir -p "$apt/lists/partial" "$apt/parts"
            # shellcheck disable=SC2016 # these are apt's variables
            apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
                'Created-By: Packages' | sort -u >"$apt/sources.list"
            apt-get "${options[@]}" update -qq >&2
        fi
        rm -rf "$directory"
        mkdir -p "$directory"
        (cd "$directory" && apt-get "${options[@]}" source -qq "$1" >&2 && mv -- */ tree)
    fi
}
