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

keys=() playlist=() bases='' arguments=()
while (($# > 0)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  [[ ! $1 =~ ^--(cpl|base-packages|key-file|kdm|private-key)$ ]] || (($# > 1)) || usage_error
  case $1 in
    --key-file | --kdm | --private-key) keys+=("${1#--}=$2") && shift ;;
    --no-check-kdm-dates) keys+=(check-kdm-dates=false) ;;
    --cpl) playlist=("cpl=$2") && shift ;;
    --base-packages) bases+=${bases:+:}$2 && shift ;;
    --*) usage_error ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
set -- "${arguments[@]}"

is_package() { [[ -d $1 || ${1,,} == *.xml || ${1##*/} == ASSETMAP ]]; }

# open_track IN [PROPERTY...]: sets $reader to the elements that read it, of which the last is named "in", and $pictures to
# those with its pad.
open_track() {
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
  if is_package "$1" || ((${#keys[@]} > 0)); then open_track "$@"; fi
}
