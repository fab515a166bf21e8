# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build qt6-base-dev qt6-svg-dev qt6-tools-dev qt6-tools-dev-tools qt6-l10n-tools
    qt6-translations-l10n qt6-qpa-plugins libgl-dev nlohmann-json3-dev libyaml-cpp-dev libexpected-dev
    fonts-dejavu-core fonts-wqy-microhei)
# shellcheck disable=SC2034 # used by scripts/test and scripts/lint
test_packages=(xvfb xauth xdotool poppler-utils locales shellcheck python3)

# Progress goes to standard error: standard output belongs to the program.
say() { printf '%s\n' "$*" >&2; }

# Installs those of the named Debian packages that are missing. Elsewhere it does nothing, and a failed
# configuration names what to get.
install_packages() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 0
    [[ -z ${CONDA_PREFIX:-} || ! -d $CONDA_PREFIX/lib/cmake/Qt6 ]] || return 0
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "Headroom needs these packages, and there is no sudo. As root, run:"
            say "  apt-get install ${missing[*]}"
            return 1
        fi
        sudo=(sudo)
    fi
    say "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

name_requirements() {
    say "Headroom needs a C++20 compiler, CMake 3.22, Qt 6.4 (base, SVG and Linguist tools), nlohmann-json, yaml-cpp"
    say "and tl-expected."
    say "  Fedora: dnf install gcc-c++ cmake ninja-build qt6-qtbase-devel qt6-qtsvg-devel qt6-qttools-devel \\"
    say "            json-devel yaml-cpp-devel expected-devel"
    say "  Arch:   pacman -S gcc cmake ninja qt6-base qt6-svg qt6-tools nlohmann-json yaml-cpp tl-expected"
    say "  macOS:  brew install cmake ninja qt nlohmann-json yaml-cpp tl-expected"
    say "  Without root: micromamba create -n headroom -c conda-forge qt6-main cxx-compiler cmake ninja \\"
    say "            nlohmann_json yaml-cpp cpp-expected libgl-devel, and then micromamba activate headroom"
}

# build TARGET...: a Release build in build/. CI turns warnings into errors, and checks the assertions.
build() {
    install_packages "${build_packages[@]}"
    if [[ ! -f $root/build/build.ninja && ! -f $root/build/Makefile ]]; then
        local options=(-DCMAKE_BUILD_TYPE=Release "-DHEADROOM_WERROR=${CI:-OFF}" "-DHEADROOM_ASSERTS=${CI:-OFF}")
        ! command -v ninja >/dev/null || options+=(-G Ninja)
        [[ -z ${CONDA_PREFIX:-} ]] || options+=("-DCMAKE_PREFIX_PATH=$CONDA_PREFIX")
        say "Building Headroom. The first build takes a few minutes."
        if ! cmake -S "$root" -B "$root/build" "${options[@]}" --log-level=WARNING >&2; then
            name_requirements
            return 1
        fi
    fi
    cmake --build "$root/build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@" >&2
}
