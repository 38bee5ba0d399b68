// A look at a file's tables at a few places, since files that were joined may differ in their streams.
#pragma once

#include "formats/ts/file_index.h"
#include "formats/ts/sound.h"

namespace j2kcuda::gst {

struct TsFileSurvey {
  std::vector<ts::FilePart> parts;
  // For as many tracks as any part has, each one's first format. It has no channels if no sound was seen.
  std::vector<ts::SoundFormat> sounds;
};

TsFileSurvey survey_ts_file(const ByteSource& file, int programme_number);

}  // namespace j2kcuda::gst
