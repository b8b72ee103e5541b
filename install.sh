#!/bin/sh
# Builds ralph from this checkout and puts its programs in PREFIX/bin.
set -eu

usage() {
    cat <<EOF
usage: install.sh [--prefix DIR]

Builds ralph and puts its programs in DIR/bin. Needs Rust, git and a C linker, and no sudo.

  --prefix DIR   where to install (default: ~/.local)
  -h, --help     show this text
EOF
}

say() { printf 'install.sh: %s\n' "$1" >&2; }
bad_usage() { say "$1; see install.sh --help"; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }
lacks() { say "$1"; ready=false; }

# Whether version $1 is older than version $2, by major and minor number.
older() {
    minor1=${1#*.} minor2=${2#*.}
    [ "${1%%.*}" -lt "${2%%.*}" ] ||
        { [ "${1%%.*}" -eq "${2%%.*}" ] && [ "${minor1%%[!0-9]*}" -lt "${minor2%%[!0-9]*}" ]; }
}

check_rust() {
    if ! has cargo; then
        lacks "cargo is missing: install Rust from https://rustup.rs"
        return
    fi
    needed=$(sed -n 's/^rust-version *= *"\(.*\)".*/\1/p' Cargo.toml)
    found=$(cargo --version | sed -n 's/^cargo \([0-9]*\.[0-9]*\.[0-9]*\).*/\1/p')
    if [ -z "$found" ]; then
        lacks "cargo does not run: choose a toolchain with 'rustup default stable'"
    elif older "$found" "$needed"; then
        lacks "Rust $found is too old, and ralph needs $needed: run 'rustup update'"
    fi
}

prefix=${HOME:+$HOME/.local}
while [ $# -gt 0 ]; do
    case $1 in
        --prefix) [ $# -gt 1 ] || bad_usage "--prefix needs a folder"; prefix=$2; shift ;;
        --prefix=*) prefix=${1#*=} ;;
        -h | --help) usage; exit 0 ;;
        *) bad_usage "unknown argument '$1'" ;;
    esac
    shift
done

# The shell leaves the tilde in --prefix=~/x alone.
case $prefix in
    '') bad_usage "--prefix needs a folder" ;;
    \~ | \~/*) prefix=$HOME${prefix#?} ;;
    /*) ;;
    *) prefix=$PWD/$prefix ;;
esac
bin=${prefix%/}/bin

case $0 in */*) CDPATH='' cd -- "${0%/*}/" ;; esac
[ -f Cargo.toml ] || { say "run it from a checkout of ralph: Cargo.toml is not beside it"; exit 1; }

ready=true
check_rust
has git || lacks "git is missing: install it with your package manager"
has cc || has gcc || has clang ||
    lacks "a C linker is missing: install build-essential or gcc, or on macOS run 'xcode-select --install'"
$ready || exit 1

if ! mkdir -p "$bin" 2>/dev/null || [ ! -w "$bin" ]; then
    say "cannot write to $bin: choose another folder with --prefix"
    exit 1
fi
bin=$(cd "$bin" && pwd)

# cargo replaces each program by rename, so a hook that is running is not disturbed. With the folder on
# its PATH it leaves the advice about PATH to this script.
PATH=$PATH:$bin cargo install --locked --force --no-track --path . --root "$prefix"

printf '\nralph is installed in %s.\n' "$bin"
case :$PATH: in
    *:"$bin":* | *:"$bin"/:*)
        first=$(command -v ralph || true)
        case $first in
            '' | "$bin"/*) ;;
            *) printf 'Another ralph comes first on your PATH: %s\n' "$first" ;;
        esac
        ;;
    *)
        printf 'That folder is not on your PATH. Add this line to your shell'\''s profile:\n\n'
        printf '  export PATH="%s:%s"\n' "$bin" "\$PATH"
        ;;
esac
printf "\nNext: 'ralph demo' shows a run, and 'ralph init' sets up a project.\n"
