# shellcheck shell=bash
# What the scripts share. It moves to the top of the source tree.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(
  g++ meson ninja-build pkg-config libcli11-dev libdlpack-dev libjpeg-dev liblcms2-dev libpng-dev libxxhash-dev
  libssl-dev libxml2-dev nlohmann-json3-dev python3-dev python3-pip
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstreamer-plugins-bad1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad
  gstreamer1.0-plugins-ugly
)
# shellcheck disable=SC2034
test_packages=(libboost-context-dev libgmock-dev libgtest-dev liblzma-dev libopenjp2-7-dev libopenjp2-tools)

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is no Debian system; make sure that you have the like of: $*" >&2
    return
  fi
  local missing=() as_root=() name
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# conda_environment FOLDER PACKAGE...: makes it from conda-forge, unless it is there.
conda_environment() {
  local folder=$PWD/$1 manager
  shift
  [[ -d $folder/bin ]] && return
  manager=$(command -v micromamba || command -v mamba || command -v conda) || return
  "$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
}

# Installs the linters that Debian lacks, or has too old, into build-tools/linters.
install_linters() {
  [[ -x build-tools/linters/bin/clang-tidy ]] && return
  install_packages python3-venv
  python3 -m venv build-tools/linters
  build-tools/linters/bin/pip install --quiet clang-tidy==22.1.8 ruff==0.14.0
}

# Makes build-tools/python for the Python tests. PyPI's PyTorch brings 3 GB of CUDA, so conda-forge's comes first.
install_test_python() {
  [[ -x build-tools/python/bin/pydicom && -x build-tools/python/bin/transformers ]] && return
  if ! conda_environment build-tools/python python=3.12 pip pytorch-cpu nomkl timm numpy; then
    install_packages python3-venv
    python3 -m venv build-tools/python
    build-tools/python/bin/pip install --quiet timm numpy
  fi
  build-tools/python/bin/python -m pip install --quiet --root-user-action=ignore pytest 'ray>=2.61' psutil tqdm types-tqdm mypy \
    'jpylyzer>=2.2' 'pydicom>=3' transformers
}

# configure [OPTION...]: sets up build/, or changes its options.
configure() {
  install_packages "${build_packages[@]}"
  [[ -d build-tools/nanobind ]] || python3 -m pip install --quiet --target build-tools/nanobind 'nanobind>=3.1,<4'
  if [[ -f build/build.ninja ]]; then
    meson setup --reconfigure build "$@"
  else
    meson setup build "$@"
  fi
}
