#!/bin/bash
# Behaves as the entry script of NVIDIA's images does: each part in order, then the command, or a shell.

shopt -s nullglob extglob

here="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
declare -a parts=("$here/entrypoint.d"/*@(.txt|.sh))

rule() {
  local line
  printf -v line '%*s' "$1" ''
  echo "${line// /=}"
}

for part in "${parts[@]}"; do
  case "$part" in
  *.txt) cat "$part" ;;
  *.sh)
    # shellcheck source=/dev/null
    source "$part"
    ;;
  esac
done

if [[ $# -eq 0 ]]; then
  exec /bin/bash
else
  exec "$@"
fi
