# shellcheck shell=bash disable=SC2034
# What video-to-dcp and video-to-imf share. It takes their own options out of the arguments, and looks at the video.
script_help="These options go anywhere among the arguments:
  --title TITLE                 the file's name unless it is given
  --rate RATE                   drops or repeats frames to make that many a second, as in 25, 23.976 or 24000/1001
  --speakers 5.1|7.1            for sound that has no positions: L R C LFE, the rear pair, and then the side pair
  --timecode HH:MM:SS:FF        of the first frame, with a semicolon for drop-frame
  --language TAG, --content-kind KIND, --issuer NAME
  --no-strict                   also takes a file that ends before its stated duration, or the first of several sound tracks"
title='' rate='' speakers='' timecode='' speed=1 is_strict=true is_switched=0 naming=() others=()
while (($# > 0)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    "${switch:?}") is_switched=1 ;;
    --no-strict) is_strict=false ;;
    --title | --rate | --speakers | --timecode) declare "${1#--}=${2?needs a value}" && shift ;;
    --language | --content-kind | --issuer) naming+=("${1#--}=${2?needs a value}") && shift ;;
    *) others+=("$1") ;;
  esac
  shift
done
set -- "${others[@]}"

# shellcheck source=pipelines/track.sh
. "$(dirname "$0")/track.sh"
[ $# -eq 2 ] || usage_error
input=$1 folder=$2
check_files "$input"
[[ -f $input || -d $input ]] || is_pattern "$input" || fail "$input must be a regular file, since it is read more than once"
[[ ! -e $folder || (-d $folder && -z $(ls -A -- "$folder")) ]] || fail "$folder is not empty; choose a new or empty folder"
[[ $speakers =~ ^([57]\.1)?$ ]] || fail "--speakers must be 5.1 or 7.1"
[[ $timecode =~ ^([0-2][0-9](:[0-5][0-9]){2}[:\;][0-9]{2})?$ ]] || fail "the timecode must be like 01:00:00:00"
[[ ! $rate =~ ^(23\.976|23\.98|29\.97|59\.94)$ ]] || rate=$((${rate%.*} + 1))000/1001
[[ $rate =~ ^([1-9][0-9]{0,5}(/[1-9][0-9]{0,3})?)?$ ]] || fail "the rate must be like 25 or 24000/1001"
if [[ -z $title ]]; then
  title=$(basename -- "$input")
  [[ -d $input ]] || title=${title%.*}
fi

# Sets $reader, and $video and $sound to what starts a branch of each. They serve for one pipeline.
open_streams() {
  reader=()
  open_video "$input" eye=left
  if ((${#reader[@]} == 0)); then
    reader=(filesrc location="$input" ! decodebin name=in) video=(in. ! video/x-raw) sound=(in. ! audio/x-raw)
  else
    video=("${pictures[${#reader[@]}]:-in.}" ! decodebin ! video/x-raw) sound=(in.audio_0)
  fi
}

video_start() { open_streams && start=("${reader[@]}" "${video[@]}"); }
sound_start() { open_streams && start=("${reader[@]}" "${sound[@]}"); }

# It has a second sink, and so starts only if there is a second track.
second_sound_start() { sound_start && start+=(! queue ! fakesink "${sound[@]/audio_0/audio_1}" ! queue); }

shun_wrong_decoders
find_caps video_start
require_decoders
[[ $caps ]] || fail "$input has no picture that can be decoded. $(grep -m 1 '^ERROR' <<<"$probe" || true)"
requires_duration=$is_strict
# MPEG-TS states no duration, and GStreamer's guess may be too long.
[[ $probe != *'caps = video/mpeg'*systemstream=\(boolean\)true* ]] || requires_duration=false

# field NAME [DEFAULT], of the video's caps.
field() { if [[ $caps =~ ,\ $1=\([a-z]+\)([^,]+) ]]; then echo "${BASH_REMATCH[1]}"; else echo "${2-}"; fi; }
width=$(field width) height=$(field height) pixel=$(field pixel-aspect-ratio 1/1) format=$(field format)
colorimetry=$(field colorimetry)
shown_width=$((width * ${pixel%/*} / ${pixel#*/})) shown_height=$height
prepare=()
if [[ $probe =~ image\ orientation:\ (flip-rotate-0|(flip-)?rotate-(90|180|270)) ]]; then
  [[ ${BASH_REMATCH[1]} != *-90 && ${BASH_REMATCH[1]} != *-270 ]] || read -r shown_width shown_height <<<"$height $shown_width"
  declare -A turns=([rotate-90]=90r [rotate-180]=180 [rotate-270]=90l [flip-rotate-0]=horiz [flip-rotate-90]=ur-ll
    [flip-rotate-180]=vert [flip-rotate-270]=ul-lr)
  prepare+=(! videoconvert ! videoflip "video-direction=${turns[${BASH_REMATCH[1]}]}")
fi
if [[ $rate ]]; then
  [[ $rate == */* ]] || rate+=/1
  prepare+=(! videorate ! "video/x-raw,framerate=$rate")
else
  rate=$(field framerate 0/1)
  [[ $rate != 0/* ]] || fail "$input has no constant frame rate; choose one with --rate, which drops or repeats frames"
fi
# 23.976, 29.97 and 59.94, as some files write them. They differ by one part in a million.
if [[ $rate =~ ^2997/(125|100|50)$ ]]; then
  rate=$((3000 / BASH_REMATCH[1]))000/1001
  prepare+=(! capssetter caps="video/x-raw,framerate=$rate")
fi

stamper=()
if [[ $timecode ]]; then
  stamper=(! timecodestamper set=always "set-internal-timecode=${timecode/;/:}")
  [[ $timecode != *\;* ]] || stamper+=(drop-frame=true)
fi

has_sound=0 leaves_sound_out=0
if ! is_sequence "$input"; then
  if preroll sound_start; then
    has_sound=1
    ! preroll second_sound_start || leaves_sound_out=1
  elif require_decoders && [[ $probe != *'Delayed linking failed'* ]] && ! found_no_sound "$probe"; then
    fail "the sound of $input cannot be read. $(grep -m 1 '^ERROR' <<<"$probe" || true)"
  fi
fi
((has_sound)) || echo "No sound was found." >&2
if ((leaves_sound_out)); then
  reason="$input has more than one sound track, and only the first can be written"
  [[ $is_strict == false ]] || fail "$reason; merge them first, as with FFmpeg's amerge, or give --no-strict"
  echo "WARNING: $reason." >&2
fi

# write_package STANDARD SAMPLES ELEMENT... PROFILE: the sound is resampled to so many samples for each second of the video, which
# are played at 48 kHz.
write_package() {
  local branch=() positions=()
  [[ -z $speakers ]] || positions=(! "audio/x-raw,channels=$((${speakers%.1} + 1))" !
    capssetter "caps=audio/x-raw,channel-mask=(bitmask)$([[ $speakers == 5.1 ]] && echo 0x3f || echo 0xc3f)")
  open_streams
  ((!has_sound)) || branch=("${sound[@]}" ! queue "${positions[@]}" ! audioconvert ! audioresample quality=10 ! audioconvert !
    "audio/x-raw,format=S24LE,layout=interleaved,rate=$2" ! capssetter 'caps=audio/x-raw,rate=48000' ! out.audio_0)
  launch j2kpackagesink name=out standard="$1" speed="$speed" require-duration="$requires_duration" location="$folder" \
    title="$title" "${naming[@]}" "${reader[@]}" \
    "${video[@]}" ! queue "${prepare[@]}" "${@:3:$#-3}" "${stamper[@]}" ! j2kcudaenc profile="${!#}" ! progressreport ! out.video "${branch[@]}"
}
