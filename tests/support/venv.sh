# set_up_venv FOLDER [EXTRAS]: an editable install of this checkout, made again only when
# pyproject.toml changes. PYTHON names the interpreter. Call it from the checkout's root.
set_up_venv() {
    python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || {
        echo "error: $python is older than 3.10; set PYTHON to a newer interpreter" >&2
        exit 2
    }
    stamp="$1/installed-${2:-plain}"
    wanted="$PWD $("$python" -V) $(cksum <pyproject.toml)"
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0

    echo "Setting up $1 ..." >&2
    if [ "$("$1/bin/python" -V 2>/dev/null)" != "$("$python" -V)" ] || [ ! -x "$1/bin/pip" ]; then
        # Debian ships venv without the part that installs pip.
        "$python" -m venv --clear "$1" >/dev/null 2>&1 || {
            "$python" -m venv --clear --without-pip "$1"
            "$python" -m pip install --quiet --target "$1/bootstrap" pip
            PYTHONPATH="$1/bootstrap" "$1/bin/python" -m pip install --quiet --ignore-installed pip
        }
    fi
    "$1/bin/python" -m pip install --quiet --editable ".${2:+[$2]}"
    echo "$wanted" >"$stamp"
}
