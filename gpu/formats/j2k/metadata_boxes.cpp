#include "formats/j2k/metadata_boxes.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace j2kcuda {
namespace {

using namespace std::string_view_literals;

constexpr size_t kUuidBytes = 16;
constexpr std::pair<std::string_view, std::vector<uint8_t> Metadata::*> kUuidBoxes[] = {
    {"JpgTiffExif->JP2"sv, &Metadata::exif},
    {"\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC"sv, &Metadata::xmp},
    {"\x33\xC7\xA4\xD2\xB8\x1D\x47\x23\xA0\xBA\xF1\xA3\xE0\x97\xAD\x38"sv, &Metadata::iptc},
    {"\xDD\x8D\x34\xFF\x25\x40\x4F\x9C\x9C\x65\xD3\xE4\xC2\x75\xD2\x46"sv, &Metadata::source_chunks}};

template <class Visit>
void for_each_box(Bytes bytes, Visit visit) {
  for (ByteReader in(whole_boxes(bytes), "file"); in.remaining() > 0;) visit(take_box(in));
}

// Those beside the codestream box, and those in the header box.
template <class Visit>
void for_each_file_box(const FileBoxes& boxes, Visit visit) {
  for (const Bytes bytes : {boxes.leading, boxes.trailing})
    for_each_box(bytes, [&](const FileBox& box) {
      box.type == box_type("jp2h") ? for_each_box(box.contents, visit) : visit(box);
    });
}

bool is_metadata(const FileBox& box) {
  constexpr std::string_view kOthers[] = {"jP  ", "ftyp", "rreq", "free", "jp2h", "ihdr", "bpcc",
                                          "colr", "pclr", "cmap", "cdef", "jpch", "jplh", "jp2c"};
  return std::ranges::count(kOthers, box.type, box_type) == 0;
}

bool starts_with(Bytes bytes, std::string_view start) {
  return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).starts_with(start);
}

// A fraction and a power of ten, down and then across (I.5.3.7).
std::array<double, 2> read_density(Bytes box) {
  std::array<double, 2> density{};
  for (size_t i = 0; i < 2 && box.size() >= 10; ++i) {
    if (const uint32_t denominator = big_endian_16(&box[4 * i + 2]))
      density[1 - i] =
          std::pow(10.0, static_cast<int8_t>(box[8 + i])) * big_endian_16(&box[4 * i]) / denominator;
  }
  return density;
}

}  // namespace

Metadata read_metadata(const FileBoxes& boxes) {
  Metadata metadata;
  for_each_file_box(boxes, [&](const FileBox& box) {
    if (box.type == box_type("res ")) {
      // The resolution of capture counts before that for display.
      for_each_box(box.contents, [&](const FileBox& kind) {
        if (kind.type == box_type("resc") || metadata.pixels_per_metre[0] == 0)
          metadata.pixels_per_metre = read_density(kind.contents);
      });
    }
    if (box.type != box_type("uuid") || box.contents.size() < kUuidBytes) return;
    Bytes body = box.contents.subspan(kUuidBytes);
    if (starts_with(body, {"Exif\0\0", 6})) body = body.subspan(6);  // Some writers keep JPEG's prefix.
    for (const auto& [uuid, member] : kUuidBoxes) {
      if (starts_with(box.contents, uuid)) (metadata.*member).assign(body.begin(), body.end());
    }
  });
  return metadata;
}

int orientation_of(const Header& header) {
  const int orientation =
      header.boxes.brand != 0 ? read_orientation(read_metadata(header.boxes).exif) : kUpright;
  return orientation == kUpright && header.index.colour ? header.index.colour->orientation : orientation;
}

std::vector<uint8_t> copy_metadata_boxes(const FileBoxes& boxes) {
  std::vector<uint8_t> copy;
  for (const Bytes bytes : {boxes.leading, boxes.trailing}) {
    for_each_box(bytes, [&](const FileBox& box) {
      if (is_metadata(box)) ByteWriter(copy).u32(box.contents.size() + 8).u32(box.type).bytes(box.contents);
    });
  }
  return copy;
}

std::string metadata_box_names(const FileBoxes& boxes) {
  std::set<std::string> names;
  for_each_file_box(boxes, [&](const FileBox& box) {
    if (!is_metadata(box) || names.size() == 8) return;
    std::string name;
    for (int shift = 24; shift >= 0; shift -= 8) {
      if (const auto letter = static_cast<uint8_t>(box.type >> shift); letter != ' ')
        name += letter > ' ' && letter < 127 ? static_cast<char>(letter) : '?';
    }
    names.insert(name);
  });
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

void write_resolution_box(const std::array<double, 2>& pixels_per_metre, ByteWriter& out) {
  if (!(std::min(pixels_per_metre[0], pixels_per_metre[1]) > 0)) return;
  // With this denominator a whole number of pixels to an inch is exact.
  constexpr int kDenominator = 254;
  std::array<int, 2> exponents{};
  out.box("res ", [&] {
    out.box("resc", [&] {
      for (size_t i = 0; i < 2; ++i) {
        const double numerator = std::clamp(pixels_per_metre[1 - i], 1e-30, 1e30) * kDenominator;
        exponents[i] = static_cast<int>(std::ceil(std::log10(numerator / UINT16_MAX)));
        out.u16(static_cast<uint32_t>(std::lround(numerator / std::pow(10.0, exponents[i]))))
            .u16(kDenominator);
      }
      out.u8(static_cast<uint8_t>(exponents[0])).u8(static_cast<uint8_t>(exponents[1]));
    });
  });
}

std::vector<uint8_t> write_metadata_boxes(const Metadata& metadata) {
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  for (const auto& kind : kUuidBoxes) {
    const std::vector<uint8_t>& body = metadata.*kind.second;
    if (!body.empty()) out.box("uuid", [&] { out.text(kind.first).bytes(body); });
  }
  return bytes;
}

bool is_restricted_profile(Bytes profile) {
  constexpr size_t kTagsStart = 132;
  constexpr size_t kTagBytes = 12;
  if (profile.size() < kTagsStart) return false;
  const size_t tags =
      std::min<size_t>(big_endian_32(&profile[kTagsStart - 4]), (profile.size() - kTagsStart) / kTagBytes);
  for (size_t i = 0; i < tags; ++i) {
    if (big_endian_32(&profile[kTagsStart + kTagBytes * i]) == box_type("A2B0")) return false;
  }
  const uint32_t kind = big_endian_32(&profile[12]);
  return kind == box_type("scnr") || kind == box_type("mntr");
}

}  // namespace j2kcuda
