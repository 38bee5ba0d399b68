# shellcheck shell=bash
# What the examples share. Each one's opening comment is its help.
set -eu

show_help() { sed -n '2,/^$/s/^# //p' "$0"; }

usage_error() {
  show_help >&2
  exit 2
}

if [ "${1-}" = --help ] || [ "${1-}" = -h ]; then
  show_help
  exit 0
fi

fail() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# check_files IN [OUT]
check_files() {
  [[ -e $1 ]] || fail "$1: No such file or directory"
  [[ -s $1 || ! -f $1 ]] || fail "$1 is empty"
  [[ ! $1 -ef ${2-} ]] || fail "$1 would be overwritten"
}

# numbered FOLDER EXTENSION: makes the folder, and prints a pattern for multifilesink.
numbered() { mkdir -p "$1" && echo "${1//%/%%}/%06d.$2"; }

# Runs a pipeline, and shows only its progress, assumptions, warnings and errors. Returns 3 after a warning about the stream.
launch() {
  local line patience=() status=0
  exec 3< <(LANGUAGE=en exec gst-launch-1.0 --no-position "$@" 2>&1)
  local process=$!
  while IFS= read -r "${patience[@]}" line <&3; do
    case $line in
      progressreport*) echo "$line" ;;
      WARNING:*'Working on the CPU'*) echo "WARNING: ${line#*: *: }" >&2 ;;
      WARNING:*) echo "$line" >&2 && status=3 ;;
      *'colours are in doubt'*) echo "$line" >&2 ;;
      ERROR:*) echo "$line" >&2 && patience=(-t 2) ;;
      Setting\ pipeline* | Pipeline\ is* | New\ clock* | Got\ * | Redistribute* | Execution* | Freeing*) ;;
      *) ((${#patience[@]} == 0)) || echo "$line" >&2 ;;
    esac
  done
  # gst-launch may hang after an early error.
  ((${#patience[@]} == 0)) || kill "$process" 2>/dev/null || true
  wait "$process" && ((${#patience[@]} == 0)) || return 1
  return "$status"
}
