# shellcheck shell=bash
# What the examples that read a track, a package or a sequence share. It takes their options out of the arguments.
more_help="
The input may be a package's folder or playlist too, or JPEG 2000 frames: a folder, a pattern such as shot/%04d.j2c,
or a .txt file that lists them. These options go anywhere among the arguments:
  --framerate RATE              of such frames, as in 25 or 24000/1001; 24 unless it is given
  --cpl ID_OR_TITLE             the playlist, if the package has several
  --base-packages FOLDER        what a version file or supplemental package draws on; may be repeated
  --key-file FILE               a key id and a key on each line
  --kdm FILE --private-key FILE [--no-check-kdm-dates]"

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"

declare -A key_paths=() piped=()
dates=() playlist=() bases='' framerate='' arguments=()
while (($# > 0)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  [[ ! $1 =~ ^--(framerate|cpl|base-packages|key-file|kdm|private-key)$ ]] || (($# > 1)) || usage_error
  case $1 in
    --key-file | --kdm | --private-key) key_paths[${1#--}]=$2 && shift ;;
    --no-check-kdm-dates) dates=(check-kdm-dates=false) ;;
    --framerate) framerate=$2 && shift ;;
    --cpl) playlist=("cpl=$2") && shift ;;
    --base-packages) bases+=${bases:+:}$2 && shift ;;
    --*) echo "${0##*/}: there is no option $1" >&2 && usage_error ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
set -- "${arguments[@]}"
[[ $framerate =~ ^([1-9][0-9]{0,5}(/[1-9][0-9]{0,3})?)?$ ]] || fail "the frame rate must be like 25 or 24000/1001"

# A pipe can be read only once, so what it holds is kept in memory, and each pipeline gets a pipe of its own.
for name in "${!key_paths[@]}"; do
  [[ ! -p ${key_paths[$name]} ]] || piped[$name]=$(<"${key_paths[$name]}")
done

is_package() { [[ -d $1 || ${1,,} == *.xml || ${1##*/} == ASSETMAP ]]; }

# A package has an asset map, and may have a still beside it.
is_sequence() {
  if [[ ! -d $1 ]]; then
    is_pattern "$1" || [[ ${1,,} =~ \.(txt|lst|list)$ ]]
    return
  fi
  [[ ! -e $1/ASSETMAP && ! -e $1/ASSETMAP.xml ]] &&
    [[ $(cd -- "$1" && find . -maxdepth 1 -regextype posix-extended -iregex '\./[^.].*\.(jp[2cfhx]|j2[ck]|jhc)' -print -quit) ]]
}

# open_track IN [PROPERTY...]: sets $reader to the elements that read it, of which the last is named "in", and $pictures to
# those with its pad. They serve for one pipeline.
open_track() {
  local name descriptor keys=("${dates[@]}")
  for name in "${!piped[@]}"; do
    exec {descriptor}< <(printf '%s\n' "${piped[$name]}")
    key_paths[$name]=/dev/fd/$descriptor
  done
  for name in "${!key_paths[@]}"; do keys+=("$name=${key_paths[$name]}"); done
  if is_sequence "$1"; then
    reader=(j2ksequencesrc location="$1" framerate="${framerate:-24}" name=in)
    pictures=("${reader[@]}")
  elif [[ $framerate ]]; then
    fail "--framerate is for a folder, a pattern or a list of frames, and $1 has a rate of its own"
  elif is_package "$1"; then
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
  if is_package "$1" || is_sequence "$1" || [[ $framerate ]] || ((${#key_paths[@]} > 0)); then open_track "$@"; fi
}
