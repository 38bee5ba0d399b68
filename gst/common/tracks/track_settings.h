// The settings of both elements that read MXF tracks.
#pragma once

#include <functional>

#include "common/handles.h"
#include "formats/encryption/keys.h"

namespace j2kcuda::gst {

enum class Eye { kBoth, kLeft, kRight };
enum class AudioChannels { kProgramme, kAll };

struct TrackSettings {
  Eye eye = Eye::kBoth;
  AudioChannels audio_channels = AudioChannels::kProgramme;
  encryption::KeySettings keys;
};

// Gives a pad that is yet to be added.
using MakePad = std::function<GstPad*(const char* template_name, const std::string& name)>;

}  // namespace j2kcuda::gst
