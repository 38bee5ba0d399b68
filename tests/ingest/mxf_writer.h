// Writes small OP1a files of the kinds that the samples lack. ffprobe reads them too.
#pragma once

#include <functional>
#include <map>

#include "support/codestreams.h"

namespace j2kcuda::test {

// By their tags.
using MxfProperties = std::map<uint16_t, Blob>;

inline Blob mxf_label(uint32_t registry, uint64_t item) {
  return join({big_endian(0x060E2B34, 4), big_endian(registry, 4), big_endian(item, 8)});
}
inline Blob mxf_name(uint64_t item) { return mxf_label(0x0401010D, item); }
inline Blob mxf_pair(uint32_t first, uint32_t second) {
  return join({big_endian(first, 4), big_endian(second, 4)});
}

inline Blob mxf_batch(const std::vector<Blob>& items) {
  Blob bytes = mxf_pair(items.size(), items.empty() ? 0 : items[0].size());
  for (const Blob& item : items) bytes.insert(bytes.end(), item.begin(), item.end());
  return bytes;
}

struct MxfFile {
  static constexpr uint16_t kMasteringTag = 0x8001;   // Primaries; white, maximum and minimum follow.
  static constexpr uint16_t kLightLevelTag = 0x8005;  // The content's; the frame average follows.
  static constexpr uint16_t kAssignmentTag = 0x8010;
  static constexpr int kSoundRate = 48000;
  static constexpr int kSoundBlock = 6;  // Two channels of 24 bits.

  uint8_t wrapping = 6;
  uint8_t descriptor_type = 0x29;
  MxfProperties descriptor;  // Beside and over the usual ones.
  std::pair<uint32_t, uint32_t> rate{25, 1};
  std::vector<std::vector<Blob>> pictures;  // The elements of each edit unit.
  std::vector<Blob> sound;                  // One for each edit unit, or a clip, or none.
  size_t units_per_partition = 4;
  uint64_t origin = 0;
  bool has_index = true;
  bool states_duration = true;
  bool is_atom = false;
  Blob id = instance(2);
  int channels = 2;
  bool wraps_sound_as_clip = false;  // Behind the pictures. Its track and its origin then count samples.
  std::vector<uint8_t> speakers;     // The number of each channel's cinema label, or 0 for none.
  MxfProperties sound_descriptor;
  // With a key id, `seal` makes each element's value from its key, its bytes and its number.
  Blob key_id;
  std::function<Blob(const Blob&, const Blob&, uint64_t)> seal;

  [[nodiscard]] Blob write() const {
    const Blob metadata = header_metadata();
    Blob file = join({partition(2, 0, 0, metadata.size(), 0, 0, 0), metadata});
    std::vector<Blob> entries;
    Blob list = Blob(12);
    size_t previous = 0;
    size_t body_offset = 0;
    uint64_t elements = 0;
    const auto element = [&](uint32_t number, const Blob& value) {
      const Blob key = mxf_label(0x01020101, 0x0D01030100000000 | number);
      return seal ? klv(mxf_label(0x02040101, 0x0D010301027E0100), seal(key, value, ++elements))
                  : klv(key, value);
    };
    const auto append = [&file](const Blob& more) { file.insert(file.end(), more.begin(), more.end()); };
    const auto begin_partition = [&](uint8_t kind, size_t index_bytes, uint32_t body) {
      list = join({list, big_endian(body, 4), big_endian(file.size(), 8)});
      const size_t start = file.size();
      append(partition(kind, start, previous, 0, index_bytes, body != 0 ? body_offset : 0, body));
      previous = start;
    };
    if (is_clip()) {
      begin_partition(3, 0, 1);
      Blob clip;
      for (const std::vector<Blob>& unit : pictures) {
        entries.push_back(join({{0, 0, 0x80}, big_endian(clip.size(), 8)}));
        for (const Blob& picture : unit) clip = join({clip, picture});
      }
      append(element(picture_number(), clip));
    }
    for (size_t unit = 0; unit < units() && !is_clip() && !(wraps_sound_as_clip && pictures.empty());
         ++unit) {
      if (unit % units_per_partition == 0) begin_partition(3, 0, 1);
      entries.push_back(join({{0, 0, 0x80}, big_endian(body_offset, 8)}));
      const size_t start = file.size();
      for (size_t i = 0; !pictures.empty() && i < pictures[unit].size(); ++i)
        append(element(picture_number(), pictures[unit][i]));
      if (!sound.empty() && !wraps_sound_as_clip) append(element(sound_number(), sound[unit]));
      body_offset += file.size() - start;
    }
    if (wraps_sound_as_clip) {
      begin_partition(3, 0, 1);
      append(element(sound_number(), sound.front()));
    }
    const Blob index = !has_index ? Blob()
                                  : set(0x0D01020101100100, 99,
                                        {{0x3F0B, edit_rate()},
                                         {0x3F0C, Blob(8)},
                                         {0x3F0D, big_endian(units(), 8)},
                                         {0x3F06, big_endian(2, 4)},
                                         {0x3F07, big_endian(1, 4)},
                                         {0x3F0A, mxf_batch(entries)}});
    begin_partition(4, index.size(), 0);
    append(index);
    append(klv(mxf_label(0x02050101, 0x0D01020101110100), join({list, big_endian(list.size() + 24, 4)})));
    return file;
  }

 private:
  // Those that the primer gives.
  enum Tag : uint16_t {
    kSubDescriptors = kAssignmentTag + 1,
    kMeaning,
    kChannel,
    kContext,
    kAlgorithm,
    kKeyId
  };

  [[nodiscard]] uint32_t sound_number() const { return wraps_sound_as_clip ? 0x16010201 : 0x16010101; }
  [[nodiscard]] bool is_clip() const { return wrapping == 2 && !pictures.empty(); }
  [[nodiscard]] uint32_t picture_number() const { return is_clip() ? 0x15010901 : 0x15010801; }
  [[nodiscard]] size_t units() const { return std::max(pictures.size(), sound.size()); }
  [[nodiscard]] Blob edit_rate() const { return mxf_pair(rate.first, rate.second); }
  [[nodiscard]] Blob picture_container() const { return mxf_name(0x0D010301020C0000 | wrapping << 8); }
  [[nodiscard]] Blob sound_container() const {
    return mxf_name(wraps_sound_as_clip ? 0x0D01030102060200 : 0x0D01030102060100);
  }
  static Blob instance(int number) { return join({Blob(15, 0x55), big_endian(number, 1)}); }
  [[nodiscard]] Blob package_id(int number) const {
    return join({instance(0), number == 2 ? id : instance(number)});
  }

  static Blob klv(const Blob& key, const Blob& value) {
    return join({key, {0x83}, big_endian(value.size(), 3), value});
  }

  static Blob set(uint64_t item, int number, const MxfProperties& properties) {
    Blob value = segment_of(0x3C0A, instance(number));
    for (const auto& [tag, bytes] : properties) value = join({value, segment_of(tag, bytes)});
    return klv(mxf_label(0x02530101, item), value);
  }
  static Blob segment_of(uint16_t tag, const Blob& bytes) {
    return join({big_endian(tag, 2), big_endian(bytes.size(), 2), bytes});
  }
  static Blob metadata_set(uint8_t type, int number, const MxfProperties& properties) {
    return set(0x0D01010101010000 | type << 8, number, properties);
  }

  [[nodiscard]] Blob partition(uint64_t kind, size_t start, size_t previous, size_t metadata_bytes,
                               size_t index_bytes, size_t body_offset, uint32_t body) const {
    std::vector<Blob> containers;
    if (!pictures.empty()) containers.push_back(picture_container());
    if (!sound.empty()) containers.push_back(sound_container());
    if (seal) containers = {mxf_name(0x0D010301020B0100)};
    return klv(mxf_label(0x02050101, 0x0D01020101000400 | kind << 16),
               join({mxf_pair(0x10003, 1), big_endian(start, 8), big_endian(previous, 8), Blob(8),
                     big_endian(metadata_bytes, 8), big_endian(index_bytes, 8),
                     big_endian(index_bytes != 0 ? 2 : 0, 4), big_endian(body_offset, 8), big_endian(body, 4),
                     mxf_name(is_atom ? 0x0D01020110000000 : 0x0D01020101010900), mxf_batch(containers)}));
  }

  // With its sequence and its clip, which take the next two numbers.
  [[nodiscard]] Blob track(int number, int track_id, bool is_in_file_package) const {
    const Blob kind = mxf_name(track_id == 1 ? 0x0103020201000000 : 0x0103020202000000);
    const bool counts_samples = track_id == 2 && wraps_sound_as_clip;
    const uint64_t length = counts_samples ? sound.front().size() / 3 / channels : units();
    const Blob duration = big_endian(states_duration ? length : UINT64_MAX, 8);
    const uint32_t essence = !is_in_file_package ? 0 : track_id == 1 ? picture_number() : sound_number();
    return join(
        {metadata_set(0x3B, number,
                      {{0x4801, big_endian(track_id, 4)},
                       {0x4804, big_endian(essence, 4)},
                       {0x4B01, counts_samples ? mxf_pair(kSoundRate, 1) : edit_rate()},
                       {0x4B02, big_endian(is_in_file_package ? origin : 0, 8)},
                       {0x4803, instance(number + 1)}}),
         metadata_set(0x0F, number + 1,
                      {{0x0201, kind}, {0x0202, duration}, {0x1001, mxf_batch({instance(number + 2)})}}),
         metadata_set(0x11, number + 2,
                      {{0x0201, kind},
                       {0x0202, duration},
                       {0x1201, Blob(8)},
                       {0x1101, is_in_file_package ? Blob(32) : package_id(2)},
                       {0x1102, big_endian(is_in_file_package ? 0 : track_id, 4)}})});
  }

  [[nodiscard]] Blob essence_descriptor(int number, int track_id) const {
    if (track_id == 2) {
      Blob labels;
      std::vector<Blob> references;
      for (int c = 0; c < std::ssize(speakers); ++c) {
        if (speakers[c] == 0) continue;
        references.push_back(instance(100 + c));
        labels = join({labels, metadata_set(0x6B, 100 + c,
                                            {{kMeaning, mxf_name(uint64_t{0x03020100U + speakers[c]} << 32)},
                                             {kChannel, big_endian(c + 1, 4)}})});
      }
      MxfProperties properties = sound_descriptor;
      properties.insert({{0x3006, big_endian(track_id, 4)},
                         {0x3001, edit_rate()},
                         {0x3004, sound_container()},
                         {0x3D03, mxf_pair(kSoundRate, 1)},
                         {0x3D07, big_endian(channels, 4)},
                         {0x3D01, big_endian(24, 4)},
                         {kSubDescriptors, mxf_batch(references)}});
      return join({metadata_set(0x48, number, properties), labels});
    }
    MxfProperties properties = descriptor;
    properties.insert({{0x3006, big_endian(track_id, 4)},
                       {0x3001, edit_rate()},
                       {0x3004, picture_container()},
                       {0x3201, mxf_label(0x04010107, 0x0401020203010100)},
                       {0x320C, {0}}});
    return metadata_set(descriptor_type, number, properties);
  }

  [[nodiscard]] Blob header_metadata() const {
    std::vector<Blob> primer;
    for (uint64_t i = 0; i < 4; ++i)
      primer.push_back(
          join({big_endian(kMasteringTag + i, 2), mxf_label(0x0101010E, 0x0420040101010000 + (i << 16))}));
    for (uint64_t i = 0; i < 2; ++i)
      primer.push_back(
          join({big_endian(kLightLevelTag + i, 2), mxf_label(0x0101010E, 0x0E20040105030101 + i)}));
    for (uint16_t tag = kAssignmentTag;
         const uint64_t item :
         {0x0402010105000000, 0x0601010406100000, 0x0103070101000000, 0x0103040A00000000, 0x0101151100000000,
          0x0209030201000000, 0x0209030102000000})
      primer.push_back(join({big_endian(tag++, 2), mxf_label(0x0101010E, item)}));
    Blob sets;
    if (seal)
      sets = set(0x0D01040102020000, 7,
                 {{kContext, Blob(16, 7)}, {kAlgorithm, mxf_name(0x0209020201000000)}, {kKeyId, key_id}});
    std::vector<Blob> material_tracks;
    std::vector<Blob> file_tracks;
    std::vector<Blob> descriptors;
    for (int track_id = pictures.empty() ? 2 : 1; track_id <= (sound.empty() ? 1 : 2); ++track_id) {
      sets = join({sets, track(10 * track_id, track_id, false), track(10 * track_id + 3, track_id, true),
                   essence_descriptor(10 * track_id + 6, track_id)});
      material_tracks.push_back(instance(10 * track_id));
      file_tracks.push_back(instance(10 * track_id + 3));
      descriptors.push_back(instance(10 * track_id + 6));
    }
    return join(
        {klv(mxf_label(0x02050101, 0x0D01020101050100), mxf_batch(primer)),
         metadata_set(0x2F, 5, {{0x3B03, instance(4)}}),
         metadata_set(0x18, 4,
                      {{0x1901, mxf_batch({instance(1), instance(2)})}, {0x1902, mxf_batch({instance(6)})}}),
         metadata_set(0x23, 6,
                      {{0x2701, package_id(2)}, {0x3F06, big_endian(2, 4)}, {0x3F07, big_endian(1, 4)}}),
         metadata_set(0x36, 1, {{0x4401, package_id(1)}, {0x4403, mxf_batch(material_tracks)}}),
         metadata_set(0x37, 2,
                      {{0x4401, package_id(2)}, {0x4403, mxf_batch(file_tracks)}, {0x4701, instance(3)}}),
         metadata_set(0x44, 3, {{0x3F01, mxf_batch(descriptors)}}), sets});
  }
};

}  // namespace j2kcuda::test
