#include "formats/mxf/writing/rewriter.h"

#include "formats/mxf/descriptors.h"
#include "formats/mxf/writing/file_writer.h"

namespace j2kcuda::mxf {
namespace {

void overwrite(std::span<uint8_t> bytes, size_t at, int length, uint64_t number) {
  std::ranges::copy(big_endian(number, length), &bytes[at]);
}

// Where the bytes of a file, or of an essence container, have gone.
class Shifts {
 public:
  void grow(uint64_t old_end, int64_t bytes) {
    if (bytes != 0) steps_.emplace_back(old_end, bytes + (steps_.empty() ? 0 : steps_.back().second));
  }
  [[nodiscard]] uint64_t operator()(uint64_t old) const {
    const auto next = std::ranges::upper_bound(steps_, old, {}, &std::pair<uint64_t, int64_t>::first);
    return next == steps_.begin() ? old : old + std::prev(next)->second;
  }

 private:
  std::vector<std::pair<uint64_t, int64_t>> steps_;
};

class TrackRewriter {
 public:
  TrackRewriter(const ByteSource& source, ByteSink& sink, const Coding& coding, const Label& old_id,
                const Label& new_id)
      : source_(source), sink_(sink), coding_(coding), ids_{{old_id, new_id}} {}

  void run(const std::function<Bytes(const Klv&)>& next_picture) {
    for (uint64_t at = 0; at < source_.size();) {
      const std::optional<Klv> klv = read_klv(source_, at);
      if (!klv || klv->end > source_.size() || (at == 0 && klv->kind != Kind::kHeaderPartition))
        fail(StatusCode::kInvalid, "it is damaged or cut short at byte ", at);
      if (is_partition(klv->kind)) {
        partition_ = read_partition(source_, *klv);
        container_start_.reset();
      }
      if (is_content(klv->kind) && !container_start_) container_start_ = at;
      if (klv->kind == Kind::kEssence && is_picture_element(klv->track_number())) {
        picture_body_ = partition_.body_id;
        const int64_t growth = replace(*klv, next_picture(*klv));
        in_container_.grow(partition_.body_offset + klv->end - *container_start_, growth);
      } else if (klv->kind == Kind::kPrimer) {
        rewrite_primer(*klv);
      } else if (klv->kind == Kind::kMetadataSet && klv->key.registry == set_key(0).registry) {
        replace(*klv, rewritten_set(*klv));
      } else {
        if (is_partition(klv->kind) || klv->kind == Kind::kIndexSegment || klv->kind == Kind::kPartitionList)
          with_offsets_.push_back(*klv);
        copy(*klv);
      }
      at = klv->end;
    }
    if (!has_parameters_)
      fail(StatusCode::kInvalid, "it has no JPEG 2000 sub-descriptor, so it is no IMF track");
    for (const Klv& klv : with_offsets_) {
      Blob value = read_value(source_, klv);
      is_partition(klv.kind)            ? correct_partition(klv, value)
      : klv.kind == Kind::kIndexSegment ? correct_index(value)
                                        : correct_list(value);
      sink_.write(in_file_(klv.value), value);
    }
  }

 private:
  void append(Bytes bytes) {
    sink_.write(end_, bytes);
    end_ += bytes.size();
  }

  void copy(const Klv& klv) {
    for (uint64_t at = klv.start; at < klv.end; at += piece_.size()) {
      piece_.resize(std::min<uint64_t>(klv.end - at, 1 << 20));
      source_.read(at, piece_);
      append(piece_);
    }
  }

  // Returns by how much the item has grown.
  int64_t replace(const Klv& klv, Bytes value) {
    const uint64_t start = end_;
    append(klv_head(klv.key, value.size()));
    append(value);
    const auto growth = static_cast<int64_t>((end_ - start) - (klv.end - klv.start));
    in_file_.grow(klv.end, growth);
    return growth;
  }

  void rewrite_primer(const Klv& klv) {
    primer_ = Primer(read_value(source_, klv));
    primer_.encode(coding_.label);
    for (const Property& property : coding_.parameters) primer_.encode(property);
    replace(klv, Bytes(primer_.klv()).subspan(klv_head({}, 0).size()));
  }

  Blob rewritten_set(const Klv& klv) {
    constexpr uint8_t kMaterialPackage = 0x36;
    constexpr uint16_t kPackageIdTag = 0x4401;
    const Blob old = read_value(source_, klv);
    const LocalSet set(klv.key, old);
    if (const Bytes umid = set.bytes(kPackageIdTag);
        set.type() == kMaterialPackage && umid.size() >= kLabelBytes)
      ids_.try_emplace(label_of(umid.last(kLabelBytes)), random_uuid());
    Blob value;
    ByteWriter out(value);
    std::set<uint16_t> replaced;
    const auto put = [&](const Property& property) {
      out.bytes(primer_.encode(property));
      replaced.insert(primer_.find(property.field));
    };
    Blob kept;
    if (is_picture_descriptor(set)) put(coding_.label);
    if (set.type() == kJpeg2000SubDescriptor) {
      has_parameters_ = true;
      std::ranges::for_each(coding_.parameters, put);
      for (const Field& field : kHtFields) replaced.insert(primer_.find(field));
    }
    for (ByteReader in(old, "set"); in.remaining() > 0;) {
      const uint16_t tag = in.u16();
      Blob property = joined({in.take(in.u16())});
      if (property.size() == 2 * kLabelBytes) {
        const auto id = ids_.find(label_of(Bytes(property).last(kLabelBytes)));
        if (id != ids_.end()) property = umid_of(id->second);
      }
      if (!replaced.contains(tag)) ByteWriter(kept).u16(tag).u16(property.size()).bytes(property);
    }
    return joined({kept, value});
  }

  // The pack has been read, so it is long enough.
  void correct_partition(const Klv& klv, Blob& pack) const {
    const auto field = [&](size_t at, size_t bytes = 8) { return number_of(Bytes(pack).subspan(at, bytes)); };
    overwrite(pack, 4, 4, 1);  // Items no longer lie on any grid.
    for (const size_t at : {8, 16, 24}) overwrite(pack, at, 8, in_file_(field(at)));
    // The metadata is counted from the primer, which may follow a filler.
    std::optional<Klv> primer = read_klv(source_, klv.end);
    if (primer && primer->kind != Kind::kPrimer) primer = read_klv(source_, primer->end);
    if (primer && field(32) > 0)
      overwrite(pack, 32, 8, in_file_(primer->start + field(32)) - in_file_(primer->start));
    if (field(60, 4) == picture_body_) overwrite(pack, 52, 8, in_container_(field(52)));
  }

  void correct_index(Blob& segment) const {
    const LocalSet set({}, segment);
    if (set.number(0x3F07).value_or(picture_body_) != picture_body_) return;
    if (set.number(0x3F05) > 0)
      fail(StatusCode::kUnsupported, "its index gives all frames one size, which they will not keep");
    const size_t slices = set.number(0x3F08).value_or(0);
    for (ByteReader in(segment, "index table"); in.remaining() > 0;) {
      const uint16_t tag = in.u16();
      const Bytes property = in.take(in.u16());
      if (tag != 0x3F0A) continue;
      for (const Bytes entry : read_batch(property)) {
        if (entry.size() < 11 + 4 * slices) fail(StatusCode::kInvalid, "its index entries are too short");
        const size_t at = entry.data() - segment.data();
        const uint64_t unit = number_of(entry.subspan(3, 8));
        overwrite(segment, at + 3, 8, in_container_(unit));
        for (size_t slice = 11; slice < 11 + 4 * slices; slice += 4)
          overwrite(segment, at + slice, 4,
                    in_container_(unit + big_endian_32(&entry[slice])) - in_container_(unit));
      }
    }
  }

  void correct_list(Blob& list) const {
    for (size_t at = 4; at + 8 <= list.size(); at += 12)
      overwrite(list, at, 8, in_file_(number_of(Bytes(list).subspan(at, 8))));
  }

  const ByteSource& source_;
  ByteSink& sink_;
  const Coding& coding_;
  std::map<Label, Label> ids_;
  Primer primer_;
  Partition partition_;
  std::optional<uint64_t> container_start_;  // In this partition.
  uint32_t picture_body_ = 0;
  bool has_parameters_ = false;
  Shifts in_file_;
  Shifts in_container_;
  std::vector<Klv> with_offsets_;  // They keep their sizes, and are corrected at the end.
  Blob piece_;
  uint64_t end_ = 0;
};

}  // namespace

void rewrite_track(const ByteSource& source, ByteSink& sink, const Coding& coding, const Label& old_id,
                   const Label& new_id, const std::function<Bytes(const Klv&)>& next_picture) {
  TrackRewriter(source, sink, coding, old_id, new_id).run(next_picture);
}

}  // namespace j2kcuda::mxf
