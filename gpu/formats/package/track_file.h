// An MXF file's first track, read by frame numbers.
#pragma once

#include "formats/encryption/decryptor.h"
#include "formats/mxf/reader.h"
#include "io/file_source.h"

namespace j2kcuda::package {

// Its methods throw. Any thread may read its bytes; the rest is for one at a time.
class TrackFile {
 public:
  TrackFile(const std::filesystem::path& path, mxf::Warn warn)
      : file_(path, FileSource::kNoHelpers),
        reader_(file_, mxf::Reader::Access::kRandom, std::move(warn)),
        ahead_(reader_.next()) {}

  [[nodiscard]] size_t size() const { return file_.size(); }
  [[nodiscard]] SourceRange bytes_of(const mxf::Element& element) const {
    return {file_, element.offset, element.offset + element.length};
  }

  // The decryptor is null for a track in the clear.
  [[nodiscard]] std::vector<uint8_t> read(const mxf::Element& element,
                                          const encryption::Decryptor* decryptor) const {
    if (decryptor != nullptr) return decryptor->decrypt(bytes_of(element), element.number);
    std::vector<uint8_t> frame(element.length);
    file_.read(element.offset, frame);
    return frame;
  }

  // The picture, if there is one, comes first.
  [[nodiscard]] const std::vector<mxf::Track>& tracks() const { return reader_.tracks(); }
  [[nodiscard]] const mxf::Track& track() const { return tracks().front(); }

  // The frame's one or two elements, or none if damage hides it. It is an error if the file ends before it.
  std::vector<mxf::Element> locate(uint64_t frame) {
    if (frame != next_frame_) {
      reader_.seek(frame);
      ahead_.reset();
    }
    next_frame_ = frame + 1;
    std::vector<mxf::Element> parts;
    while (std::ssize(parts) < track().elements_per_frame) {
      if (!ahead_) ahead_ = reader_.next();
      if (!ahead_) fail(StatusCode::kInvalid, "it ends before frame ", frame);
      if (ahead_->track == 0 && ahead_->frame > frame) return {};
      if (ahead_->track == 0 && ahead_->frame == frame) parts.push_back(*ahead_);
      ahead_.reset();
    }
    return parts;
  }

 private:
  FileSource file_;
  mxf::Reader reader_;
  std::optional<mxf::Element> ahead_;
  uint64_t next_frame_ = 0;
};

}  // namespace j2kcuda::package
