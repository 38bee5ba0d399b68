#include "cli/source_frame.h"

#include "formats/package/context.h"
#include "formats/package/package.h"
#include "io/files.h"

namespace j2kcuda::cli {
namespace {

// `frames` is 0 if it is not known.
uint64_t wanted_frame(const SourceArguments& arguments, uint64_t frames) {
  const std::string range = frames > 0 ? concat(", from 0 to ", frames - 1) : "";
  if (!arguments.frame && frames != 1)
    fail(StatusCode::kBadArgument, "pick one of its frames with --frame", range);
  if (frames > 0 && arguments.frame >= frames)
    fail(StatusCode::kBadArgument, "it has no frame ", *arguments.frame, ", only those", range.substr(1));
  return arguments.frame.value_or(0);
}

// An element may hold both fields.
void split_fields(std::vector<std::vector<uint8_t>>& parts) {
  const MemorySource whole(parts.front());
  const std::vector<Rect> areas = survey_sample(whole);
  if (parts.size() != 1 || areas.size() != 2) return;
  const size_t end = FrameFollower().follow(whole).value_or(whole.size());
  std::vector<uint8_t> second(
      parts.front().begin() + static_cast<ptrdiff_t>(find_frame_start(whole, end).value_or(end)),
      parts.front().end());
  parts.front().resize(end);
  parts.push_back(std::move(second));
}

SourceFrame read_frame(package::TrackFile& file, uint64_t frame, const encryption::Decryptor* decryptor,
                       const SourceArguments& arguments) {
  const mxf::Picture& picture = *file.track().picture();
  std::vector<mxf::Element> elements = file.locate(frame);
  if (elements.empty()) fail(StatusCode::kInvalid, "damage hides frame ", frame);
  if (picture.is_stereoscopic) elements = {elements.at(arguments.takes_right_eye ? 1 : 0)};
  SourceFrame read{{}, picture};
  for (const mxf::Element& element : elements)
    package::in_context(concat("frame ", frame),
                        [&] { read.parts.push_back(file.read(element, decryptor)); });
  split_fields(read.parts);
  if (!picture.stores_top_field_first) std::ranges::reverse(read.parts);
  return read;
}

}  // namespace

bool is_track(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         mxf::find_header_partition(FileSource(path, FileSource::kNoHelpers));
}

SourceFrame read_source_frame(const std::filesystem::path& input, const SourceArguments& arguments) {
  const mxf::Warn warn = [&](const std::string& text) { complain(input.string(), ": ", text); };
  if (package::names_package(input)) {
    const package::Delivery delivery({input, arguments.playlist, arguments.bases});
    package::Package opened(delivery.assets(), delivery.only_composition(), warn);
    if (!opened.pictures()) fail(StatusCode::kBadArgument, "it has no picture");
    opened.unlock(arguments.keys);
    const package::Piece piece =
        opened.pictures()->piece_at(wanted_frame(arguments, opened.pictures()->length()));
    if (!piece.file) fail(StatusCode::kBadArgument, "it has only sound at that frame");
    const package::Asset& asset = opened.assets().at(*piece.file);
    SourceFrame read;
    package::in_file(asset.path, [&] {
      package::TrackFile file(asset.path, warn);
      read = read_frame(file, piece.frame, asset.decryptor.get(), arguments);
    });
    return read;
  }
  if (!is_track(input)) {
    if (arguments.frame > 0) fail(StatusCode::kBadArgument, "--frame is for an MXF track or a package");
    return {{read_file(input)}};
  }
  package::TrackFile file(input, warn);
  const mxf::Track& track = file.track();
  if (!track.picture()) fail(StatusCode::kBadArgument, "it has no picture");
  const auto decryptor = package::unlock_track(file, arguments.keys);
  return read_frame(file, wanted_frame(arguments, track.frames_from_origin()), decryptor.get(), arguments);
}

}  // namespace j2kcuda::cli
