# shellcheck shell=sh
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
