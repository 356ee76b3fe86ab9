# Sourced by the other scripts. Progress goes to standard error, so that output can be piped.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
venv=$root/.venv
export PATH=$venv/bin:$PATH

step() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    step "Not Debian or Ubuntu; assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run this as root, then try again: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  step "Installing ${missing[*]}"
  # One unreachable source need not matter: the install fails if it does.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -q --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Installs what a preset needs, and builds it. Further arguments go to `cmake --build`.
build_preset() {
  case $1 in
    arm) need_packages g++-aarch64-linux-gnu qemu-user ;;
    asan | tsan) need_packages clang-19 libclang-rt-19-dev llvm-19 ;;
  esac
  "$root/scripts/setup"
  step "Building ($1)"
  [[ -e $root/build/$1/build.ninja ]] || cmake --preset "$1" >&2
  cmake --build --preset "$@" >&2
}
