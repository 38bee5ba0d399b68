#include "formats/mxf/writing/picture_sets.h"

#include <numeric>

#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"
#include "io/hex_digits.h"

namespace j2kcuda::mxf {
namespace {

using package::XmlElement;

XmlElement number_element(const char* name, uint64_t value) { return {name, std::to_string(value)}; }

Label coding_label(uint32_t rsiz) {
  constexpr uint64_t kJpeg2000 = 0x0401020203010000;
  const uint32_t level = rsiz & 15;
  if ((rsiz & kHtRsiz) != 0) return registered_label(13, kJpeg2000 + 0x801);
  const Profile profile = profile_of(rsiz);
  if (is_cinema(profile)) return registered_label(9, kJpeg2000 + 0x100 + rsiz);
  if (profile == Profile::kBroadcast && level >= 1 && level <= 7)
    return registered_label(13, kJpeg2000 + 0x110 + level);
  if (profile != Profile::kImf) fail(StatusCode::kUnsupported, "MXF has no label for Rsiz 0x", Hex{rsiz});
  // The labels count through each main level's sub-levels, from level 0, which has only one.
  uint32_t place = 1 + (rsiz >> 4 & 15);
  for (uint32_t lower = 0; lower < level; ++lower) place += lower == 0 ? 1 : std::max(lower, 3U) - 1;
  return registered_label(13, kJpeg2000 + (((rsiz >> 8) - 2) << 8) + place);
}

void add_hex(Set& set, const Field& field, Bytes bytes) {
  set.raw(field, {bytes.begin(), bytes.end()}, hex_digits(bytes));
}

void add_layout(Set& set, const Field& field, ColourModel model, int depth) {
  using Code = std::pair<uint8_t, const char*>;
  constexpr std::array<Code, 3> kRgb{{{'R', "CompRed"}, {'G', "CompGreen"}, {'B', "CompBlue"}}};
  constexpr std::array<Code, 3> kYcbcr{
      {{'Y', "CompLuma"}, {'U', "CompColorDifferenceU"}, {'V', "CompColorDifferenceV"}}};
  constexpr std::array<Code, 3> kXyz{{{0xD8, "CompColorX"}, {0xD9, "CompColorY"}, {0xDA, "CompColorZ"}}};
  const auto& codes = model == ColourModel::kXyz ? kXyz : model == ColourModel::kYcbcr ? kYcbcr : kRgb;
  Blob value;
  std::vector<XmlElement> parts;
  for (size_t c = 0; c < 8; ++c) {
    const auto [code, name] = c < codes.size() ? codes[c] : Code{0, "CompNull"};
    const int bits = code != 0 ? depth : 0;
    ByteWriter(value).u8(code).u8(bits);
    parts.push_back({"RGBAComponent", "", {{"Code", name}, number_element("ComponentSize", bits)}});
  }
  set.raw(field, value, "", parts);
}

void add_geometry(Set& set, Application application, const Picture& picture) {
  const bool has_fields = picture.scan != Scan::kProgressive;
  const int fields = has_fields ? 2 : 1;
  const Window shown = picture.display.width > 0 ? picture.display
                                                 : Window{0, 0, static_cast<uint32_t>(picture.width),
                                                          static_cast<uint32_t>(picture.height)};
  const Rational aspect{shown.width * picture.pixel_aspect.numerator,
                        shown.height * picture.pixel_aspect.denominator};
  const int64_t divisor =
      application == Application::kDcp ? 1 : std::gcd(aspect.numerator, aspect.denominator);
  set.number({0x320C, 1, 0x0401030104000000, "FrameLayout"}, fields - 1, 1,
             has_fields ? "SeparateFields" : "FullFrame")
      .number({0x3203, 1, 0x0401050202000000, "StoredWidth"}, picture.width, 4)
      .number({0x3202, 1, 0x0401050201000000, "StoredHeight"}, picture.height / fields, 4)
      .rational({0x320E, 1, 0x0401010101000000, "ImageAspectRatio"},
                {aspect.numerator / divisor, aspect.denominator / divisor});
  // The earlier field is stored first. It is the upper one if the first lines are an odd number apart.
  const int first_line = has_fields ? 21 : 0;
  const int second_line = !has_fields ? 0 : picture.shows_top_field_first ? 584 : 583;
  set.raw({0x320D, 2, 0x0401030205000000, "VideoLineMap"},
          batch_of({big_endian(first_line, 4), big_endian(second_line, 4)}, 4), "",
          {number_element("Int32", first_line), number_element("Int32", second_line)});
  if (application == Application::kDcp) return;
  set.number({0x3209, 1, 0x040105010C000000, "DisplayWidth"}, shown.width, 4)
      .number({0x3208, 1, 0x040105010B000000, "DisplayHeight"}, shown.height / fields, 4)
      .number({0x320A, 1, 0x040105010D000000, "DisplayXOffset"}, shown.x, 4)
      .number({0x320B, 1, 0x040105010E000000, "DisplayYOffset"}, shown.y / fields, 4)
      .number({0x3217, 5, 0x0401030207000000, "DisplayF2Offset"}, 0, 4);
  if (has_fields) set.number({0x3212, 2, 0x0401030106000000, "FieldDominance"}, 1, 1, "FieldOne");
}

void add_mastering_display(Set& set, const MasteringDisplay& display) {
  const auto coordinates = [](const MasteringDisplay::Point& point) {
    return std::vector{number_element("X", point[0]), number_element("Y", point[1])};
  };
  Blob primaries;
  std::vector<XmlElement> parts;
  for (const MasteringDisplay::Point& point : display.primaries) {
    ByteWriter(primaries).u16(point[0]).u16(point[1]);
    parts.push_back({"ColorPrimary", "", coordinates(point)});
  }
  set.raw({0, 14, 0x0420040101010000, "MasteringDisplayPrimaries"}, primaries, "", parts)
      .raw({0, 14, 0x0420040101020000, "MasteringDisplayWhitePointChromaticity"},
           joined({big_endian(display.white[0], 2), big_endian(display.white[1], 2)}), "",
           coordinates(display.white))
      .number({0, 14, 0x0420040101030000, "MasteringDisplayMaximumLuminance"}, display.max_luminance, 4)
      .number({0, 14, 0x0420040101040000, "MasteringDisplayMinimumLuminance"}, display.min_luminance, 4);
}

void add_colour(Set& set, const Picture& picture, const Canvas& canvas) {
  constexpr Field kPrimariesField{0x3219, 9, 0x0401020101060100, "ColorPrimaries"};
  constexpr Field kTransferField{0x3210, 2, 0x0401020101010200, "TransferCharacteristic"};
  const auto label = [](uint8_t version, uint64_t family, uint64_t byte) {
    return registered_label(version, 0x0401010100000000 + (family << 24) + (byte << 16));
  };
  const Signal& signal = picture.signal;
  if (picture.model == ColourModel::kXyz) {
    set.label(kTransferField, label(8, 1, 7));
  } else {
    const uint8_t primaries = primaries_byte(signal);
    const uint8_t transfer = transfer_byte(signal);
    set.label(kPrimariesField, label(primaries <= 3 ? 6 : 13, 3, primaries))
        .label(kTransferField, label(transfer == 2   ? 1
                                     : transfer == 9 ? 14
                                                     : 13,
                                     1, transfer));
    if (picture.mastering_display) add_mastering_display(set, *picture.mastering_display);
  }
  const int depth = canvas.components[0].depth;
  const int black = signal.full_range ? 0 : 16 << (depth - 8);
  const int white = signal.full_range ? (1 << depth) - 1 : 235 << (depth - 8);
  if (picture.model != ColourModel::kYcbcr) {
    set.number({0x3406, 5, 0x040105030B000000, "ComponentMaxRef"}, white, 4)
        .number({0x3407, 5, 0x040105030C000000, "ComponentMinRef"}, black, 4)
        .number({0x3405, 5, 0x0401040401000000, "ScanningDirection"}, 0, 1,
                "ScanningDirection_LeftToRightTopToBottom");
    return add_layout(set, {0x3401, 2, 0x0401050306000000, "PixelLayout"}, *picture.model, depth);
  }
  const uint8_t matrix = matrix_byte(signal);
  const bool is_cosited =
      canvas.components[1].dx == 1 || picture.siting.value_or(kVideoSiting).is_cosited_across;
  set.label({0x321A, 2, 0x0401020101030100, "CodingEquations"}, label(matrix == 6 ? 13 : 1, 2, matrix))
      .number({0x3301, 2, 0x040105030A000000, "ComponentDepth"}, depth, 4)
      .number({0x3302, 1, 0x0401050105000000, "HorizontalSubsampling"}, canvas.components[1].dx, 4)
      .number({0x3308, 2, 0x0401050110000000, "VerticalSubsampling"}, 1, 4)
      .number({0x3303, 1, 0x0401050106000000, "ColorSiting"}, is_cosited ? 0 : 1, 1,
              is_cosited ? "CoSiting" : "HorizontalMidpoint")
      .number({0x3304, 1, 0x0401050303000000, "BlackRefLevel"}, black, 4)
      .number({0x3305, 1, 0x0401050304000000, "WhiteRefLevel"}, white, 4)
      .number({0x3306, 2, 0x0401050305000000, "ColorRange"}, (224 << (depth - 8)) + 1, 4);
}

}  // namespace

bool fits_coding(const Label& label, uint32_t rsiz) {
  const bool names_ht = label.starts(0x04010202030108, 7);
  if (names_ht || (rsiz & kHtRsiz) != 0) return names_ht && (rsiz & kHtRsiz) != 0;
  const bool names_profile = label.starts(0x040102020301, 6) && label.byte(16) != 0 && label.byte(16) != 0x7F;
  Label wanted;
  return !names_profile || !guarded([&] { wanted = coding_label(rsiz); }).ok() || wanted.item == label.item;
}

std::vector<Property> coding_parameters(const Header& header) {
  const auto body_of = [&](uint16_t marker) {
    const auto found = std::ranges::find(header.index.segments, marker, &MarkerSegment::marker);
    return found != header.index.segments.end() ? found->body : Bytes();
  };
  // The properties are numbered in the order of SIZ's fields.
  uint64_t item = 0x0401060300000000;
  const auto next = [&](const char* name) { return Field{0, 10, item += 1 << 24, name}; };
  Set set(kJpeg2000SubDescriptor);
  set.properties.clear();
  ByteReader siz(body_of(kSiz), "SIZ marker segment");
  set.number(next("Rsiz"), siz.u16(), 2);
  for (const char* name : {"Xsiz", "Ysiz", "XOsiz", "YOsiz", "XTsiz", "YTsiz", "XTOsiz", "YTOsiz"})
    set.number(next(name), siz.u32(), 4);
  set.number(next("Csiz"), siz.u16(), 2);
  std::vector<Blob> components;
  std::vector<XmlElement> parts;
  while (siz.remaining() >= 3) {
    const Blob& each = components.emplace_back(joined({siz.take(3)}));
    parts.push_back({"J2KComponentSizing",
                     "",
                     {number_element("Ssiz", each[0]), number_element("XRSiz", each[1]),
                      number_element("YRSiz", each[2])}});
  }
  set.raw(next("PictureComponentSizing"), batch_of(components, 3), "", parts);
  add_hex(set, next("CodingStyleDefault"), body_of(kCod));
  add_hex(set, next("QuantizationDefault"), body_of(kQcd));
  if (const Bytes cap = body_of(kCap); cap.size() == 6) {
    set.raw(kHtFields[0], joined({cap.first(4), batch_of({joined({cap.last(2)})}, 2)}), "",
            {number_element("Pcap", number_of(cap.first(4))),
             {"Ccapi", "", {number_element("UInt16", number_of(cap.last(2)))}}});
  }
  return std::move(set.properties);
}

bool have_same_values(const std::vector<Property>& first, const std::vector<Property>& second) {
  return std::ranges::equal(first, second, {}, &Property::value, &Property::value);
}

Coding::Coding(const Header& header)
    : label(Set(0).label(kCodingField, coding_label(header.layout->size.rsiz)).properties.back()),
      parameters(coding_parameters(header)),
      is_ht((header.layout->size.rsiz & kHtRsiz) != 0) {}

std::vector<Set> picture_sets(Application application, const Picture& picture, const Header& header) {
  const Canvas& canvas = header.layout->size.canvas;
  const Coding coding(header);
  Set descriptor =
      picture.model == ColourModel::kYcbcr ? Set(0x28, "CDCIDescriptor") : Set(0x29, "RGBADescriptor");
  descriptor.properties.push_back(coding.label);
  add_geometry(descriptor, application, picture);
  add_colour(descriptor, picture, canvas);
  Set parameters(kJpeg2000SubDescriptor, "JPEG2000SubDescriptor");
  std::ranges::copy(coding.parameters, std::back_inserter(parameters.properties));
  if (application == Application::kImf)
    add_layout(parameters, kLayoutField, *picture.model, canvas.components[0].depth);
  std::vector sets{descriptor, parameters};
  if (picture.is_stereoscopic) sets.emplace_back(0x63, "StereoscopicPictureSubDescriptor");
  return sets;
}

}  // namespace j2kcuda::mxf
