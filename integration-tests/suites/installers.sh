# Installers that the suites share. A suite sources this from the root of the repository.

# once MARKER VERSION COMMAND...: the marker is written last, so an install that was cut short runs again.
once() {
    [[ "$(cat "$1" 2>/dev/null)" == "$2" ]] && return
    "${@:3}"
    echo "$2" >"$1"
}

# install_npm FOLDER
install_npm() {
    once "$1/node_modules/.version" "$(cksum <"$1/package-lock.json")" \
        npm ci --prefix "$1" --silent --no-audit --no-fund --ignore-scripts
}

# install_venv FOLDER PYTHON REQUIREMENTS: with a list from client/python, and a path to the package's source.
# `languages/cpython/build` puts the extension module there.
install_venv() {
    once "$1/.version" "$(cat client/python/requirements-*.txt client/python/src/*.pth <(pwd) | cksum)" create_venv "$@"
}

create_venv() {
    "$2" -m venv --clear "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "client/python/$3"
    echo "$PWD/client/python/src" >"$(python_path "$1/bin/python" purelib)/stillframe.pth"
    cp client/python/src/*.pth "$(python_path "$1/bin/python" purelib)"
}

# python_path PYTHON NAME
python_path() {
    "$1" -c 'import sys, sysconfig; print(sysconfig.get_path(sys.argv[1]))' "$2"
}

# Debian's `python3` comes without them.
install_python_headers() {
    [[ -f "$(python_path python3 include)/Python.h" ]] || install_debian python3-dev
}

# install_debian PACKAGE...
install_debian() {
    local installed as_root=(env DEBIAN_FRONTEND=noninteractive)
    installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null |
        grep --count '^installed$' || true)
    ((installed == $#)) && return
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

# install_conda FOLDER PACKAGE...
install_conda() {
    local prefix
    prefix=$(realpath --canonicalize-missing "$1")
    # A conda prefix holds its own path, so it cannot be moved.
    once "$prefix/.version" "$prefix ${*:2}" create_conda_prefix "$prefix" "${@:2}"
}

create_conda_prefix() {
    if ! command -v micromamba >/dev/null; then
        echo "These tests need micromamba on PATH, to install ${*:2} from conda-forge." >&2
        exit 1
    fi
    rm -rf "$1"
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}
