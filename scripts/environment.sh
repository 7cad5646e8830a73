# Sourced by scripts/run, scripts/test and scripts/lint.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# environment FOLDER [EXTRAS]: make the virtual environment $root/FOLDER unless it is up to date, and set $bin.
# PYTHON chooses the interpreter.
environment() {
    local venv=$root/$1 extras=${2:-} python=${PYTHON:-python3} stamp
    bin=$venv/bin
    # The path is part of the stamp because a virtual environment does not survive a move.
    stamp=$({ cat "$root/pyproject.toml" "$root/constraints.txt"; echo "$root $extras $python"; } | cksum)
    if [[ -x $bin/python && -f $venv/stamp && $(<"$venv/stamp") == "$stamp" ]]; then
        return
    fi
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "mcexp needs Python 3.11 or later; name one, as in PYTHON=python3.12 $0" >&2
        exit 1
    fi
    echo "Installing the pinned packages into $venv" >&2
    python=$("$python" -c 'import sys; print(sys.executable)')
    rm -rf "$venv"
    (
        cd "$root"
        if uv --version &>/dev/null; then
            uv venv --quiet --python "$python" "$venv"
            uv pip install --quiet --compile-bytecode --python "$bin/python" --constraint constraints.txt --editable ".$extras"
        else
            "$python" -m venv "$venv"
            "$bin/python" -m pip install --quiet --constraint constraints.txt --editable ".$extras"
        fi
    ) >&2
    echo "$stamp" >"$venv/stamp"
}
