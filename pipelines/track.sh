# shellcheck shell=bash
# What the examples that read a track or a package share. It takes their options out of the arguments.
more_help="
The input may be a package's folder or playlist too. These options go anywhere among the arguments:
  --cpl ID_OR_TITLE             the playlist, if the package has several
  --base-packages FOLDER        what a version file or supplemental package draws on; may be repeated
  --key-file FILE               a key id and a key on each line
  --kdm FILE --private-key FILE [--no-check-kdm-dates]"

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"

declare -A key_paths=() piped=()
dates=() playlist=() bases='' arguments=()
while (($# > 0)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  [[ ! $1 =~ ^--(cpl|base-packages|key-file|kdm|private-key)$ ]] || (($# > 1)) || usage_error
  case $1 in
    --key-file | --kdm | --private-key) key_paths[${1#--}]=$2 && shift ;;
    --no-check-kdm-dates) dates=(check-kdm-dates=false) ;;
    --cpl) playlist=("cpl=$2") && shift ;;
    --base-packages) bases+=${bases:+:}$2 && shift ;;
    --*) usage_error ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
set -- "${arguments[@]}"

# A pipe can be read only once, so what it holds is kept in memory, and each pipeline gets a pipe of its own.
for name in "${!key_paths[@]}"; do
  [[ ! -p ${key_paths[$name]} ]] || piped[$name]=$(<"${key_paths[$name]}")
done

is_package() { [[ -d $1 || ${1,,} == *.xml || ${1##*/} == ASSETMAP ]]; }

# open_track IN [PROPERTY...]: sets $reader to the elements that read it, of which the last is named "in", and $pictures to
# those with its pad. They serve for one pipeline.
open_track() {
  local name descriptor keys=("${dates[@]}")
  for name in "${!piped[@]}"; do
    exec {descriptor}< <(printf '%s\n' "${piped[$name]}")
    key_paths[$name]=/dev/fd/$descriptor
  done
  for name in "${!key_paths[@]}"; do keys+=("$name=${key_paths[$name]}"); done
  if is_package "$1"; then
    reader=(j2kpackagesrc location="$1" "${playlist[@]}" ${bases:+"base-packages=$bases"} name=in "${keys[@]}" "${@:2}")
    pictures=("${reader[@]}" in.video)
  else
    reader=(filesrc location="$1" ! j2kmxfdemux name=in "${keys[@]}" "${@:2}")
    pictures=("${reader[@]}" in.video_0)
  fi
}

# open_video IN: the same for a decodebin or parsebin to follow, so that IN may be any video.
# shellcheck disable=SC2034
open_video() {
  pictures=(filesrc location="$1")
  if is_package "$1" || ((${#key_paths[@]} > 0)); then open_track "$@"; fi
}
