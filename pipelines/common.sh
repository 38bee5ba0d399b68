# shellcheck shell=bash
# What the examples share. Each one's opening comment is its help.
set -eu

show_help() {
  sed -n '2,/^$/s/^# //p' "$0"
  [[ -z ${script_help-} ]] || echo "$script_help"
  [[ -z ${more_help-} ]] || echo "$more_help"
}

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

is_pattern() { [[ ! -e $1 && ${1//%%/} =~ %[0-9]*[diu] ]]; }

# check_files IN [OUT]
check_files() {
  [[ -e $1 ]] || is_pattern "$1" || fail "$1: No such file or directory"
  [[ -s $1 || ! -f $1 ]] || fail "$1 is empty"
  [[ ! $1 -ef ${2-} ]] || fail "$1 would be overwritten"
}

# Outputs are made in a hidden folder beside their place, and moved there only when they are whole.
stage=
trap '[[ -z $stage ]] || rm -rf -- "$stage"' EXIT

# begin_file OUT: sets $staged to the name to write under.
begin_file() {
  staged=$1
  # No script makes such a file, so it was named by mistake, as with a wildcard.
  [[ ! -s $1 || ! ${1,,} =~ \.(mxf|xml|jp[2cfhx]|j2[ck]|jhc)$ ]] || fail "$1 would be replaced by a file of another kind"
  [[ ! -d $1 ]] || fail "$1 is a folder"
  [[ -f $1 || ! -e $1 ]] || return 0
  target=$(realpath -m -- "$1")
  stage=$(mktemp -d -- "${target%/*}/.part.XXXXXX") || fail "$1 cannot be written"
  staged=$stage/${target##*/}
}

# begin_frames FOLDER EXTENSION: sets $staged to a pattern for multifilesink. The folder is locked until the script ends.
# shellcheck disable=SC2034
begin_frames() {
  mkdir -p -- "$1" && target=$(realpath -- "$1") && exec 9<"$target" || exit 1
  flock --nonblock --conflict-exit-code 9 9 || (($? != 9)) || fail "another run is writing to $1"
  local frame
  for frame in "$target"/[0-9][0-9][0-9][0-9][0-9][0-9]*."$2"; do
    [[ ! -e $frame ]] || fail "$1 holds frames already, such as ${frame##*/}; choose another folder, or empty it"
  done
  stage=$target/.part
  rm -rf -- "$stage" && mkdir -- "$stage"
  staged=${stage//%/%%}/%06d.$2
}

# deliver COMMAND...: runs it, and gives its outputs their names unless it fails. Returns its status.
deliver() {
  local status=0 folder=${stage%/*}
  "$@" || status=$?
  if [[ -n $stage ]] && ((status == 0 || status == 3)); then
    find "$stage" -maxdepth 1 -type f ! -name '.*.j2kcuda' -exec sync -- {} + -exec mv -t "$folder/" -- {} + || return 1
  fi
  return "$status"
}

# Becomes gst-launch, which would otherwise read the quotes and backslashes of a path or a title as its own.
become_gst_launch() {
  local word value words=()
  for word; do
    if [[ $word =~ ^(location|title|issuer|language|content-kind|cpl|base-packages|key-file|kdm|private-key|faststart-file)= ]]; then
      value=${word#*=}
      [[ $value != \"* || $word =~ ^(cpl|title|issuer|language|content-kind)= ]] || value=./$value
      value=${value//\\/\\\\}
      word=${word%%=*}=\"${value//\"/\\\"}\"
    fi
    words+=("$word")
  done
  LANGUAGE=en exec gst-launch-1.0 "${words[@]}"
}

# openh264dec gives wrong pictures for ordinary files, and faad starts 21 ms early.
shun_wrong_decoders() { export GST_PLUGIN_FEATURE_RANK=openh264dec:NONE,faad:NONE${GST_PLUGIN_FEATURE_RANK:+,$GST_PLUGIN_FEATURE_RANK}; }

# Fails if $probe says that a decoder is missing, unless it is for subtitles or data.
require_decoders() {
  local missing
  missing=$(sed -n 's/^Missing element: //p' <<<"$probe" | grep -Eiv -m 1 'meta/|application/|text|subtitle|subpicture|caption') || return 0
  fail "GStreamer has no good $missing; install gstreamer1.0-libav"
}

# convert_colours CAPS: sets $converter to elements that convert as the decoder does, by way of lossless frames. videoconvert
# cannot map colours, and repeats the bits of limited range: it makes 943 of 235, and tints black.
# shellcheck disable=SC2034
convert_colours() {
  converter=(! videoconvert ! j2kcudaenc coder=ht ! j2kcudadec ! "$1")
}

is_rgb_format() { [[ $1 =~ RGB|BGR|GBR|r210 ]]; }

# preroll FUNCTION: the function sets $start to the start of a pipeline. This sets $probe to what gst-launch says up to the
# first buffer, and returns whether one came. It stops there, since decodebin may never end while a stream is not linked.
preroll() {
  local start=() line
  "$1"
  probe=
  exec 4< <(become_gst_launch -v -t "${start[@]}" ! fakesink name=probe 2>&1)
  local prober=$!
  while IFS= read -r line <&4; do
    probe+=$line$'\n'
    [[ $line != 'Setting pipeline to PLAYING'* && $line != ERROR:* && $line != *'Delayed linking failed'* ]] || break
  done
  # An error's reason comes a few lines later.
  while [[ $probe == *ERROR:* ]] && IFS= read -r -t 2 line <&4; do probe+=$line$'\n'; done
  kill "$prober" 2>/dev/null || true
  exec 4<&-
  [[ $probe == *'Setting pipeline to PLAYING'* ]]
}

# find_caps FUNCTION: as preroll, and sets $caps to those of the buffer, or to nothing. gst-launch leaves out a line about
# caps when another thread has one at the same moment, so it may take a few tries.
find_caps() {
  caps=
  for _ in {1..20}; do
    preroll "$1" || true
    caps=$(sed -n 's/^[^ ]*:probe.GstPad:sink: caps = //p' <<<"$probe" | tail -n 1)
    [[ -z $caps && $probe == *'Setting pipeline to PLAYING'* ]] || break
  done
}

# found_no_sound OUTPUT: OUTPUT is that of `wanted=sound launch` on a pipeline that links only the sound. gst-launch may
# stop on the unlinked picture before it has said that the sound is missing.
found_no_sound() { [[ $1 == *'has no sound.'* || $1 == *'reason not-linked'* ]]; }

# Runs a pipeline, and shows only its progress, assumptions, warnings and errors. Returns 3 after a warning about the stream.
launch() {
  local line patience=() status=0 has_ended=0
  exec 3< <(become_gst_launch --no-position "$@" 2>&1)
  local process=$!
  while IFS= read -r "${patience[@]}" line <&3; do
    case $line in
      Got\ EOS*) has_ended=1 ;;
      progressreport*) echo "$line" ;;
      WARNING:*'Working on the CPU'* | WARNING:*'will not be rendered'*) echo "WARNING: ${line#*: *: }" >&2 ;;
      WARNING:*'Delayed linking failed'*) echo "ERROR: The input has no ${wanted:-JPEG 2000 picture}." >&2 && patience=(-t 0.1) ;;
      WARNING:*GstJ2kSequenceSrc*)
        echo "$line" >&2 && status=3
        # multifilesink counts buffers, so every later frame would get the wrong number.
        [[ ${staged-} == */.part/%06d.* ]] || continue
        echo "ERROR: Nothing is written, since the later frames would lose their numbers." >&2 && patience=(-t 0)
        break
        ;;
      WARNING:*) echo "$line" >&2 && status=3 ;;
      *'colours are in doubt'*) echo "$line" >&2 ;;
      ERROR:*) echo "$line" >&2 && patience=(-t 2) ;;
      Setting\ pipeline* | Pipeline\ is* | New\ clock* | Got\ * | Redistribute* | Execution* | Freeing*) ;;
      *) ((${#patience[@]} == 0)) || echo "$line" >&2 ;;
    esac
  done
  # gst-launch may hang after an early error.
  ((${#patience[@]} == 0)) || kill "$process" 2>/dev/null || true
  wait "$process" && ((${#patience[@]} == 0 && has_ended)) || return 1
  return "$status"
}
