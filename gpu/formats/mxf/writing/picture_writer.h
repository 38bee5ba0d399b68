// Writes a picture track file, and lets no frame in that its standard forbids.
#pragma once

#include "formats/j2k/colour/colour_description.h"
#include "formats/mxf/writing/file_writer.h"

namespace j2kcuda::mxf {

struct PictureFormat {
  Picture picture;  // The writer takes its size and colour from the first frame and the hint.
  ColourHint hint;
  Rational rate;
  StartTimecode start;
};

// The methods throw.
class PictureWriter {
 public:
  PictureWriter(ByteSink& sink, Application application, const PictureFormat& format)
      : sink_(sink), application_(application), format_(format) {}

  // One codestream, two fields with the earlier first, or the left eye and the right.
  void add(std::span<const Bytes> codestreams);
  WrittenTrack finish();

  // Valid after the first frame.
  [[nodiscard]] const Picture& picture() const { return format_.picture; }

 private:
  void begin(const Header& header);

  ByteSink& sink_;
  const Application application_;
  PictureFormat format_;
  HeaderReader headers_;
  std::vector<Property> parameters_;
  std::shared_ptr<const Layout> checked_layout_;
  std::optional<FileWriter> file_;
};

}  // namespace j2kcuda::mxf
