#include "arrays/source.h"

#include "formats/j2k/header_reading.h"

namespace j2kcuda::arrays {
namespace {

constexpr size_t kLargestReadWhole = size_t{1} << 19;
// Pinning takes longer than the copy that it saves, unless the memory is used many times.
constexpr size_t kLargestPinned = size_t{32} << 20;

}  // namespace

OpenedPicture::OpenedPicture(const Origin& origin, bool in_part, Station* station) {
  if (const Bytes* given = std::get_if<Bytes>(&origin)) {
    bytes = *given;
    if (bytes.empty()) fail(StatusCode::kInvalid, "it is empty");
    return;
  }
  const size_t size = file_.emplace(std::get<std::filesystem::path>(origin), FileSource::kNoHelpers).size();
  if (size == 0) fail(StatusCode::kInvalid, "it is empty, or is no ordinary file");
  if (size > limits::kMaxFrameBytes)
    fail(StatusCode::kTooLarge, "the file has ", size, " bytes; at most ", limits::kMaxFrameBytes,
         " are supported");
  is_pinned = station != nullptr && station->has_gpu() && !in_part && size <= kLargestPinned;
  memory_ = station != nullptr ? station->file_memory(size, is_pinned)
                               : Memory(new uint8_t[size], std::default_delete<uint8_t[]>());
  const std::span all(memory_.get(), size);
  bytes = all;
  if (in_part && size > kLargestReadWhole) {
    read_all_but_bodies(*file_, all);
  } else {
    file_->read(0, all);
    file_.reset();
  }
}

void OpenedPicture::fetch(std::span<const Bytes> parts) {
  for (const Bytes part : parts) {
    if (part.empty()) continue;
    const auto offset = static_cast<size_t>(part.data() - bytes.data());
    file_->read(offset, {memory_.get() + offset, part.size()});
  }
  file_.reset();
}

}  // namespace j2kcuda::arrays
