#include "package/read_ahead.h"

namespace j2kcuda::gst {
namespace {

constexpr size_t kPiecesForEachThread = 4;

// Sound is little, so its own thread reads it.
int reader_threads(const package::Package& package, const package::Timeline& timeline) {
  constexpr int kMostInTheClear = 4;
  constexpr int kMostDecrypting = 8;
  if (package.assets().at(timeline.first_file()).track.sound()) return 0;
  const bool decrypts = std::ranges::any_of(
      package.assets(), [](const auto& entry) { return entry.second.track.encryption.has_value(); });
  return std::min(available_cores(), decrypts ? kMostDecrypting : kMostInTheClear);
}

}  // namespace

ReadAhead::ReadAhead(const package::Package& package, const package::Timeline& timeline, Eye eye,
                     mxf::Warn warn)
    : package_(package),
      timeline_(timeline),
      eye_(eye),
      warn_(std::move(warn)),
      queue_(reader_threads(package, timeline), kPiecesForEachThread * reader_threads(package, timeline)) {}

void ReadAhead::start(uint64_t begin, uint64_t end, bool is_backward) {
  begin_ = begin;
  end_ = std::min(end, timeline_.length());
  is_backward_ = is_backward;
  queue_.clear();
}

std::optional<ReadPiece> ReadAhead::take(const std::shared_ptr<GstAllocator>& allocator) {
  return queue_.take([&] { return order_next(allocator); });
}

bool ReadAhead::order_next(const std::shared_ptr<GstAllocator>& allocator) {
  if (begin_ >= end_) return false;
  const package::Piece piece = timeline_.piece_at(is_backward_ ? end_ - 1 : begin_);
  (is_backward_ ? end_ : begin_) = is_backward_ ? piece.start : piece.end();
  const package::Asset* asset = piece.file ? &package_.assets().at(*piece.file) : nullptr;
  std::shared_ptr<package::TrackFile> file;
  std::vector<mxf::Element> elements;
  const Status located = guarded([&] {
    if (asset == nullptr) return;
    file = open(*asset);
    elements = file->locate(piece.frame);
    if (elements.empty()) fail(StatusCode::kDamaged, "damage hides it");
    if (asset->track.picture() && asset->track.picture()->is_stereoscopic && eye_ != Eye::kBoth)
      elements = {elements.at(eye_ == Eye::kLeft ? 0 : 1)};
  });
  uint64_t length = 0;
  for (const mxf::Element& element : elements) length += element.length;
  queue_.order(length, [=, this] {
    ReadPiece read{piece, asset, {}, located};
    for (size_t i = 0; i < elements.size() && read.status.ok(); ++i) {
      const mxf::Element& element = elements[i];
      read.status = guarded([&] {
        const SourceRange bytes = file->bytes_of(element);
        read.parts.at(element.part) =
            asset->decryptor ? buffers_.decrypt(bytes, *asset->decryptor, element.number, allocator.get())
                             : buffers_.read(bytes, allocator.get());
      });
    }
    return read;
  });
  return true;
}

std::shared_ptr<package::TrackFile> ReadAhead::open(const package::Asset& asset) {
  constexpr size_t kMostOpenFiles = 4;
  for (const auto& [known, file] : open_files_) {
    if (known == &asset) return file;
  }
  if (open_files_.size() == kMostOpenFiles) open_files_.pop_back();
  const auto warn = [this, &asset](const std::string& text) {
    warn_(concat(asset.path.filename().string(), ": ", text));
  };
  auto file = std::make_shared<package::TrackFile>(asset.path, warn);
  if (file->track().elements_per_frame != asset.track.elements_per_frame ||
      file->track().file_id != asset.track.file_id)
    fail(StatusCode::kInvalid, "it has changed since the package was opened");
  return open_files_.emplace_front(&asset, std::move(file)).second;
}

}  // namespace j2kcuda::gst
