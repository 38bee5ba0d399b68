# shellcheck shell=bash
# What contribution-send and contribution-receive share.

# check_link ADDRESS PORT: sets $srt_uri. Both go into a pipeline, which must not read them as anything else.
# shellcheck disable=SC2034
check_link() {
  [[ $1 =~ ^[[:alnum:]:._-]+$ && $2 =~ ^[1-9][0-9]{0,4}$ && $2 -le 65533 ]] || usage_error
  if [[ $1 == *:* ]]; then srt_uri="srt://[$1]:$2"; else srt_uri=srt://$1:$2; fi
}

# split_at_sound WORD...: sets $picture and $sound to the words before and after --sound.
split_at_sound() {
  picture=() sound=()
  while (($# > 0)) && [[ $1 != --sound ]]; do
    picture+=("$1")
    shift
  done
  sound=("${@:2}")
  ((${#picture[@]} > 0 && ($# == 0 || ${#sound[@]} > 0))) || usage_error
}
