#include "formats/mxf/writing/file_writer.h"

#include <ctime>

#include "formats/mxf/descriptors.h"

namespace j2kcuda::mxf {
namespace {

constexpr uint64_t kHeaderBytes = 16384;
constexpr uint32_t kBodyId = 1;
constexpr uint32_t kIndexId = 129;
constexpr uint32_t kTimecodeTrack = 1;
constexpr uint32_t kEssenceTrack = 2;
constexpr size_t kIndexEntryBytes = 11;
constexpr size_t kEntriesPerSegment = 5000;  // A property holds less than 64 KiB.

Label operational_pattern(Application application) {
  return application == Application::kDcp ? registered_label(2, 0x0D01020110000000)
                                          : registered_label(1, 0x0D01020101010100);
}

// FFmpeg takes an OP-Atom file with one label for a clip, and then misreads its index. So a DCP's has the
// label for any mixture too, as other writers' do.
std::vector<Label> containers_of(const FileLayout& layout) {
  if (layout.application != Application::kDcp) return {layout.container};
  return {registered_label(3, 0x0D010301027F0100), layout.container};
}

Blob timestamp_now() {
  const time_t now = time(nullptr);
  tm utc{};
  gmtime_r(&now, &utc);
  Blob stamp;
  ByteWriter out(stamp);
  out.u16(utc.tm_year + 1900)
      .u8(utc.tm_mon + 1)
      .u8(utc.tm_mday)
      .u8(utc.tm_hour)
      .u8(utc.tm_min)
      .u8(utc.tm_sec)
      .u8(0);
  return stamp;
}

}  // namespace

std::string timecode_text(const StartTimecode& start, const Rational& rate) {
  const uint64_t base = std::max<int64_t>(std::llround(rate.value()), 1);
  uint64_t count = start.frames;
  if (start.drops_frames) {
    // Each minute but every tenth skips its first numbers.
    const uint64_t skipped = base / 15;
    const uint64_t ten_minutes = 600 * base - 9 * skipped;
    const uint64_t rest = count % ten_minutes;
    count += skipped *
             (9 * (count / ten_minutes) + (rest > skipped ? (rest - skipped) / (60 * base - skipped) : 0));
  }
  const auto two = [](uint64_t number) { return concat(number < 10 ? "0" : "", number); };
  const uint64_t seconds = count / base;
  return concat(two(seconds / 3600 % 24), ":", two(seconds / 60 % 60), ":", two(seconds % 60),
                start.drops_frames ? ";" : ":", two(count % base));
}

Blob umid_of(const Label& id) {
  return joined({bytes_of({0x060A2B3401010105, 0x01010F2013000000}), bytes_of(id)});
}

FileWriter::FileWriter(ByteSink& sink, FileLayout layout)
    : sink_(sink), layout_(std::move(layout)), partitions_{0, kHeaderBytes} {
  end_ = essence_start_ =
      kHeaderBytes + partition_pack(1).size() + (layout_.is_clip ? essence_head(0).size() : 0);
  write_start();
}

void FileWriter::append(Bytes bytes) {
  sink_.write(end_, bytes);
  end_ += bytes.size();
}

Blob FileWriter::essence_head(uint64_t length) const {
  return klv_head({0x060E2B3401020101, 0x0D01030100000000U + layout_.track_number}, length,
                  layout_.is_clip ? 8 : 4);
}

void FileWriter::add(std::span<const Bytes> parts) {
  if (layout_.is_clip) {
    for (const Bytes part : parts) append(part);
    duration_ = (end_ - essence_start_) / layout_.unit_bytes;
    return;
  }
  if (++duration_ >= kMaxFrames)
    fail(StatusCode::kTooLarge, "a track must have fewer than ", kMaxFrames, " frames");
  constexpr uint8_t kRandomAccess = 0x80;
  if (layout_.unit_bytes == 0)
    index_entries_.add(joined({big_endian(kRandomAccess, 3), big_endian(end_ - essence_start_, 8)}));
  for (const Bytes part : parts) {
    append(essence_head(part.size()));
    append(part);
  }
}

Blob FileWriter::partition_pack(size_t number, uint64_t index_bytes) const {
  std::vector<Blob> containers;
  for (const Label& label : containers_of(layout_)) containers.push_back(bytes_of(label));
  const uint64_t pack_bytes = 108 + kLabelBytes * containers.size();
  const uint64_t start = partitions_[number];
  const uint64_t kind = number == 0 ? 2 : start == footer_ ? 4 : 3;
  const uint64_t status = footer_ != 0 ? 4 : 1;
  const Blob value =
      joined({big_endian(1, 2), big_endian(layout_.application == Application::kDcp ? 2 : 3, 2),
              big_endian(1, 4), big_endian(start, 8), big_endian(number > 0 ? partitions_[number - 1] : 0, 8),
              big_endian(footer_, 8), big_endian(number == 0 ? kHeaderBytes - pack_bytes : 0, 8),
              big_endian(index_bytes, 8), big_endian(index_bytes > 0 ? kIndexId : 0, 4), big_endian(0, 8),
              big_endian(number == 1 ? kBodyId : 0, 4), bytes_of(operational_pattern(layout_.application)),
              batch_of(containers, kLabelBytes)});
  return klv_of(pack_key(0x0D01020101000000 + (kind << 16) + (status << 8)), value);
}

std::vector<Set> FileWriter::descriptors() const {
  std::vector<Set> sets = layout_.descriptors;
  std::vector<Label> instances;
  for (const Set& set : std::span(sets).subspan(1)) instances.push_back(set.instance);
  sets[0]
      .number({0x3006, 5, 0x0601010305000000, "LinkedTrackID"}, kEssenceTrack, 4)
      .rational({0x3001, 1, 0x0406010100000000, "SampleRate"}, layout_.sample_rate)
      .number({0x3002, 1, 0x0406010200000000, "EssenceLength"}, duration_, 8)
      .label({0x3004, 2, 0x0601010401020000, "ContainerFormat"}, layout_.container);
  if (!instances.empty()) sets[0].references({0, 9, 0x0601010406100000, "SubDescriptors"}, instances);
  return sets;
}

// Adds a track with its sequence and its one component, and returns its instance id.
Label FileWriter::add_track(std::vector<Set>& sets, uint32_t id, bool is_source) const {
  const bool is_timecode = id == kTimecodeTrack;
  const Rational rate = is_timecode ? layout_.frame_rate : layout_.edit_rate;
  const uint64_t definition = is_timecode                                ? 0x0103020101000000
                              : is_picture_element(layout_.track_number) ? 0x0103020201000000
                                                                         : 0x0103020202000000;
  Set track(0x3B);
  Set sequence(0x0F);
  Set component(is_timecode ? 0x14 : 0x11);
  for (Set* set : {&sequence, &component}) {
    set->label({0x0201, 2, 0x0407010000000000}, registered_label(1, definition))
        .number({0x0202, 2, 0x0702020101030000}, rescale(duration_, layout_.edit_rate, rate), 8);
  }
  if (is_timecode) {
    component.number({0x1502, 2, 0x0404010102060000}, std::lround(rate.value()), 2)
        .number({0x1501, 2, 0x0702010301050000}, layout_.start.frames, 8)
        .number({0x1503, 1, 0x0404010105000000}, layout_.start.drops_frames ? 1 : 0, 1);
  } else {
    component.number({0x1201, 2, 0x0702010301040000}, 0, 8)
        .raw({0x1101, 2, 0x0601010301000000}, is_source ? Blob(2 * kLabelBytes) : umid_of(id_))
        .number({0x1102, 2, 0x0601010302000000}, is_source ? 0 : kEssenceTrack, 4);
  }
  sequence.references({0x1001, 2, 0x0601010406090000}, {component.instance});
  track.number({0x4801, 2, 0x0107010100000000}, id, 4)
      .number({0x4804, 2, 0x0104010300000000}, is_source && !is_timecode ? layout_.track_number : 0, 4)
      .label({0x4803, 2, 0x0601010402040000}, sequence.instance)
      .rational({0x4B01, 2, 0x0530040500000000}, rate)
      .number({0x4B02, 2, 0x0702010301030000}, 0, 8);
  sets.insert(sets.end(), {track, sequence, component});
  return track.instance;
}

std::vector<Set> FileWriter::metadata() const {
  constexpr Label kProduct{0x7C1F0B5E9A4D4E63, 0x8B52D6E1C0A3F974};
  const Blob now = timestamp_now();
  std::vector<Set> rest;
  Set material(0x36);
  Set source(0x37);
  for (Set* package : {&material, &source}) {
    const bool is_source = package == &source;
    package->raw({0x4401, 1, 0x0101151000000000}, umid_of(is_source ? id_ : random_uuid()))
        .raw({0x4405, 2, 0x0702011001030000}, now)
        .raw({0x4404, 2, 0x0702011002050000}, now)
        .references({0x4403, 2, 0x0601010406050000},
                    {add_track(rest, kTimecodeTrack, is_source), add_track(rest, kEssenceTrack, is_source)});
  }
  source.label({0x4701, 2, 0x0601010402030000}, layout_.descriptors[0].instance);
  Set essence(0x23);
  essence.raw({0x2701, 2, 0x0601010601000000}, umid_of(id_))
      .number({0x3F06, 4, 0x0103040500000000}, kIndexId, 4)
      .number({0x3F07, 4, 0x0103040400000000}, kBodyId, 4);
  Set storage(0x18);
  storage.references({0x1901, 2, 0x0601010405010000}, {material.instance, source.instance})
      .references({0x1902, 2, 0x0601010405020000}, {essence.instance});
  Set identification(0x30);
  identification.label({0x3C09, 2, 0x0520070101000000}, random_uuid())
      .text({0x3C01, 2, 0x0520070102010000}, "The j2kcuda authors")
      .text({0x3C02, 2, 0x0520070103010000}, "j2kcuda")
      .text({0x3C04, 2, 0x0520070105010000}, J2KCUDA_VERSION)
      .label({0x3C05, 2, 0x0520070107000000}, kProduct)
      .raw({0x3C06, 2, 0x0702011002030000}, now);
  Set preface(0x2F);
  preface.raw({0x3B02, 2, 0x0702011002040000}, now)
      .number({0x3B05, 2, 0x0301020105000000}, layout_.application == Application::kDcp ? 0x102 : 0x103, 2)
      .number({0x3B07, 2, 0x0301020104000000}, 1, 4)
      .label({0x3B08, 4, 0x0601010401080000}, source.instance)
      .references({0x3B06, 2, 0x0601010406040000}, {identification.instance})
      .label({0x3B03, 2, 0x0601010402010000}, storage.instance)
      .label({0x3B09, 5, 0x0102020300000000}, operational_pattern(layout_.application))
      .references({0x3B0A, 5, 0x0102021002010000}, containers_of(layout_))
      .references({0x3B0B, 5, 0x0102021002020000}, {});
  std::vector sets{preface, identification, storage, essence, material, source};
  std::ranges::move(rest, std::back_inserter(sets));
  std::ranges::move(descriptors(), std::back_inserter(sets));
  return sets;
}

// All that precedes the essence.
void FileWriter::write_start() {
  constexpr Label kFill{0x060E2B3401010102, 0x0301021001000000};
  Primer primer;
  Blob sets;
  for (const Set& set : metadata()) ByteWriter(sets).bytes(set.klv(primer));
  const Blob header = joined({partition_pack(0), primer.klv(), sets});
  const size_t used = header.size() + klv_head(kFill, 0).size();
  if (used > kHeaderBytes) fail(StatusCode::kTooLarge, "the header metadata has ", used, " bytes");
  sink_.write(0, joined({header, klv_of(kFill, Blob(kHeaderBytes - used)), partition_pack(1),
                         layout_.is_clip ? essence_head(duration_ * layout_.unit_bytes) : Blob()}));
}

void FileWriter::write_index() {
  uint64_t first = 0;
  const auto write_segment = [&](Bytes entries) {
    const uint64_t count = entries.empty() ? duration_ : entries.size() / kIndexEntryBytes;
    Blob value;
    const auto put = [&](uint16_t tag, Bytes bytes) {
      ByteWriter(value).u16(tag).u16(bytes.size()).bytes(bytes);
    };
    put(0x3C0A, bytes_of(random_uuid()));
    put(0x3F0B,
        joined({big_endian(layout_.edit_rate.numerator, 4), big_endian(layout_.edit_rate.denominator, 4)}));
    put(0x3F0C, big_endian(first, 8));
    put(0x3F0D, big_endian(count, 8));
    put(0x3F05, big_endian(layout_.unit_bytes, 4));
    put(0x3F06, big_endian(kIndexId, 4));
    put(0x3F07, big_endian(kBodyId, 4));
    put(0x3F08, big_endian(0, 1));
    put(0x3F0E, big_endian(0, 1));
    if (!entries.empty()) {
      put(0x3F09, batch_of({Blob(6)}, 6));
      put(0x3F0A, joined({big_endian(count, 4), big_endian(kIndexEntryBytes, 4), entries}));
    }
    append(klv_of({0x060E2B3402530101, 0x0D01020101100100}, value));
    first += count;
  };
  if (layout_.unit_bytes != 0) write_segment({});
  index_entries_.drain(kEntriesPerSegment * kIndexEntryBytes, write_segment);
}

WrittenTrack FileWriter::finish() {
  if (duration_ == 0) fail(StatusCode::kInvalid, "the track is empty");
  partitions_.push_back(end_);
  append(partition_pack(2));
  const uint64_t index_start = end_;
  write_index();
  const uint64_t index_bytes = end_ - index_start;
  if (layout_.application == Application::kImf) partitions_.push_back(end_);
  footer_ = partitions_.back();
  if (layout_.application == Application::kImf) append(partition_pack(3));
  Blob list;
  for (size_t i = 0; i < partitions_.size(); ++i)
    ByteWriter(list).u32(i == 1 ? kBodyId : 0).bytes(big_endian(partitions_[i], 8));
  constexpr Label kListKey = pack_key(0x0D01020101110100);
  ByteWriter(list).u32(klv_head(kListKey, 0).size() + list.size() + 4);
  append(klv_of(kListKey, list));
  sink_.write(partitions_[2], partition_pack(2, index_bytes));
  write_start();
  return {id_, layout_.edit_rate, duration_, descriptors()};
}

}  // namespace j2kcuda::mxf
