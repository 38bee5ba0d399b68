#include "cli/checking/track_structure.h"

#include <utility>

#include "formats/mxf/descriptors.h"

namespace j2kcuda::cli {
namespace {

void check_partitions(const ByteSource& file, const mxf::Klv& header) {
  const std::set<uint64_t> starts = mxf::listed_partitions(file, header.start);
  if (starts.empty()) fail(StatusCode::kInvalid, "it does not end with a random index pack");
  const uint64_t footer = *starts.rbegin() - header.start;
  uint64_t previous = 0;
  for (const uint64_t start : starts) {
    const std::optional<mxf::Klv> klv = mxf::read_klv(file, start);
    const uint64_t offset = start - header.start;
    if (!klv || !is_partition(klv->kind) || (klv->kind == mxf::Kind::kFooterPartition) != (offset == footer))
      fail(StatusCode::kInvalid, "its random index pack lists a partition at byte ", start,
           " that is not there");
    const mxf::Partition partition = mxf::read_partition(file, *klv);
    if (partition.own != offset || partition.previous != std::exchange(previous, offset) ||
        (partition.footer != 0 && partition.footer != footer))
      fail(StatusCode::kInvalid, "its partition at byte ", start, " gives a wrong offset");
  }
}

}  // namespace

TrackHeader::TrackHeader(const ByteSource& file)
    : pack(*mxf::find_header_partition(file)), partition(mxf::read_partition(file, pack)) {
  constexpr uint8_t kTimecodeComponent = 0x14;
  std::optional<mxf::Klv> klv = pack;
  while ((klv = mxf::read_klv(file, klv->end)) && !is_partition(klv->kind) && !is_content(klv->kind)) {
    if (klv->kind == mxf::Kind::kPrimer) primer = mxf::Primer(mxf::read_value(file, *klv));
    if (klv->kind != mxf::Kind::kMetadataSet) continue;
    const mxf::LocalSet set(klv->key, mxf::read_value(file, *klv));
    if (mxf::is_picture_descriptor(set)) descriptor = set;
    if (set.type() == mxf::kJpeg2000SubDescriptor) sub_descriptor = set;
    if (set.type() == kTimecodeComponent && !timecode) timecode = set;
  }
}

std::optional<mxf::Application> TrackHeader::application_of(const mxf::Track& track) const {
  const mxf::Picture* picture = track.picture();
  if (partition.is_atom() &&
      (picture != nullptr ? picture->model == ColourModel::kXyz : !track.is_clip_wrapped))
    return mxf::Application::kDcp;
  // Other files wrap fields and clips of sound as IMF does, but lack its layout and its labels.
  const bool has_layout = sub_descriptor && !sub_descriptor->bytes(primer.find(mxf::kLayoutField)).empty();
  const bool is_imf = picture == nullptr
                          ? !partition.is_atom() && track.is_clip_wrapped && !track.sound()->labels.empty()
                          : std::ranges::any_of(partition.containers, [&](const mxf::Label& container) {
                              const std::optional<mxf::Wrapping> wrapping = mxf::jpeg2000_wrapping(container);
                              return wrapping == mxf::Wrapping::kProgressive ||
                                     (wrapping >= mxf::Wrapping::kFieldsApart && has_layout);
                            });
  return is_imf ? std::optional(mxf::Application::kImf) : std::nullopt;
}

StructureCheck::StructureCheck(const ByteSource& file, const TrackHeader& header, const mxf::Track& track,
                               FileReport& report)
    : file_(file), track_(track), report_(report), index_(file, header.pack) {
  constexpr uint8_t kClosedAndComplete = 4;
  if (header.pack.key.byte(15) != kClosedAndComplete) {
    report.add_fault("damage", "its header says that it was never finished");
  } else if (const Status status = guarded([&] { check_partitions(file, header.pack); }); !status.ok()) {
    report.add_fault("damage", status.message);
  } else if (index_.edit_units() == 0) {
    report.add_fault("damage", "it has no index");
  }
}

void StructureCheck::add(const mxf::Element& element) {
  const uint64_t earliest = std::exchange(last_end_, element.offset + element.length);
  if (index_.edit_units() == 0 || track_.is_clip_wrapped || element.part != 0) return;
  // An edit unit may start with an item of another kind.
  const std::optional<uint64_t> start = index_.locate(element.frame * track_.edit_units_per_frame);
  const std::optional<mxf::Klv> klv =
      start >= earliest && start < element.offset ? mxf::read_klv(file_, *start) : std::nullopt;
  if (!klv || !is_content(klv->kind))
    report_.add_fault("damage", "its index does not lead to the frame", element.frame);
}

}  // namespace j2kcuda::cli
