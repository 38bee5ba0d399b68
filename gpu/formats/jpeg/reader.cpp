#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "formats/jpeg/framing.h"
#include "formats/jpeg/jpeg.h"
#include "formats/jpeg/library.h"
#include "formats/jpeg/segments.h"
#include "formats/resolution.h"
#include "formats/source_metadata.h"

namespace j2kcuda {
namespace {

// Each goes over the whole picture, so without a limit a small file could take minutes.
constexpr int kMostScans = 500;

JpegShape shape_of(const Decompressor& jpeg) {
  const J_COLOR_SPACE space = jpeg.info.jpeg_color_space;
  if (space != JCS_GRAYSCALE && space != JCS_YCbCr && space != JCS_RGB) {
    fail(StatusCode::kUnsupported, "the JPEG has ", jpeg.info.num_components, " components",
         jpeg.info.num_components == 4 ? " (CMYK)" : "", "; only grey, YCbCr and RGB are supported");
  }
  JpegShape shape{static_cast<int>(jpeg.info.image_width), static_cast<int>(jpeg.info.image_height),
                  space == JCS_GRAYSCALE ? ColourModel::kGrey
                  : space == JCS_RGB     ? ColourModel::kRgb
                                         : ColourModel::kYcbcr};
  std::ranges::transform(jpeg.components(), shape.sampling.begin(), [](const jpeg_component_info& component) {
    return JpegShape::Sampling{component.h_samp_factor, component.v_samp_factor};
  });
  return shape;
}

// What libjpeg's requests for arrays are answered from.
struct ArraySupply {
  std::array<CoefficientArray, kMaxJpegComponents> arrays;
  size_t given = 0;

  static jvirt_barray_ptr request(j_common_ptr common, int, boolean, JDIMENSION columns, JDIMENSION rows,
                                  JDIMENSION) {
    ArraySupply& supply = *static_cast<ArraySupply*>(common->client_data);
    if (supply.given == supply.arrays.size() || !supply.arrays[supply.given].holds(columns, rows))
      ERREXIT(common, JERR_BAD_VIRTUAL_ACCESS);
    return supply.arrays[supply.given++].handle();
  }
};

void limit_scans(j_common_ptr common) {
  if (reinterpret_cast<j_decompress_ptr>(common)->input_scan_number > kMostScans)
    ERREXIT1(common, JERR_BAD_SCAN_SCRIPT, kMostScans + 1);
}

// A preview is smaller than the picture, and a gain map is named in the metadata.
bool is_another_view(Bytes first, Bytes attachment) {
  const std::string_view text(reinterpret_cast<const char*>(first.data()), first.size() + attachment.size());
  for (const char* gain_map : {"hdrgm", "GainMap", "urn:iso:std:iso:ts:21496"}) {
    if (text.find(gain_map) != std::string_view::npos) return false;
  }
  bool is_view = false;
  guarded([&] {
    const JpegShape main = read_jpeg_header(first).shape;
    const JpegShape other = read_jpeg_header(attachment).shape;
    is_view = int64_t{other.width} * other.height >= int64_t{main.width} * main.height;
  });
  return is_view;
}

// An MP4 file starts with a short box of the type ftyp.
bool holds_video(Bytes bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (size_t at = text.find("ftyp", 4); at != std::string_view::npos; at = text.find("ftyp", at + 1)) {
    if (bytes[at - 4] == 0 && bytes[at - 3] == 0 && bytes[at - 2] == 0) return true;
  }
  return false;
}

}  // namespace

JpegHeader read_jpeg_header(Bytes file) {
  Decompressor jpeg(file, true);
  JpegHeader header{shape_of(jpeg)};
  Metadata& metadata = header.metadata;
  read_segments(jpeg.info.marker_list, header);
  JOCTET* profile = nullptr;
  unsigned size = 0;
  jpeg.call([&] { jpeg_read_icc_profile(&jpeg.info, &profile, &size); });
  const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
  metadata.icc_profile.assign(profile, profile + size);
  // JFIF counts in inches or centimetres.
  if (const int unit = jpeg.info.density_unit; unit == 1 || unit == 2)
    metadata.pixels_per_metre = {jpeg.info.X_density * (unit == 1 ? 1 / 0.0254 : 100),
                                 jpeg.info.Y_density * (unit == 1 ? 1 / 0.0254 : 100)};
  if (jpeg.info.density_unit == 0)
    metadata.pixels_per_metre = resolution_of_ratio(jpeg.info.X_density, jpeg.info.Y_density);
  return header;
}

FurtherJpegs find_further_jpegs(Bytes file) {
  JpegFollower follower;
  const size_t end = follower.follow(MemorySource(file)).value_or(file.size());
  // Padding or a boundary may lie between two frames. Cameras append longer data of their own.
  constexpr size_t kLongestGap = 65536;
  const MemorySource gap(file.subspan(end, std::min(file.size() - end, kLongestGap)));
  const std::optional<size_t> next = find_jpeg_start(gap);
  const Bytes rest = file.subspan(end);
  return {follower.attachments(),
          next && (follower.attachments() == 0 ||
                   is_another_view(file.first(end + *next), file.subspan(end + *next))),
          holds_video(rest), is_only_padding(rest) ? 0 : rest.size()};
}

std::string read_jpeg_coefficients(Bytes file, Workspace frame) {
  Decompressor jpeg(file);
  ArraySupply supply{coefficient_arrays(frame)};
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg.info.client_data = &supply;
  jpeg.info.progress = &progress;
  jpeg.info.mem->request_virt_barray = ArraySupply::request;
  jpeg.info.mem->access_virt_barray = CoefficientArray::access;
  const Status read = guarded([&] { jpeg.call([&] { jpeg_read_coefficients(&jpeg.info); }); });
  if (jpeg.info.input_scan_number > kMostScans)
    fail(StatusCode::kUnsupported, "the JPEG has more than ", kMostScans, " scans");
  if (!read.ok()) throw Error(read.code, read.message);
  std::string damage = jpeg.damage();
  for (size_t c = 0; c < supply.given; ++c) {
    supply.arrays[c].zero_unwritten();
    const JQUANT_TBL* table = jpeg.components()[c].quant_table;
    dct_tables(frame).planes[c].set_steps(table != nullptr ? steps_of(*table) : QuantisationSteps{});
    if (table == nullptr && damage.empty()) damage = concat("component ", c, " is in no scan");
  }
  return damage;
}

std::vector<JpegPlane> decode_jpeg_planes(Bytes file) {
  Decompressor jpeg(file);
  const int components = shape_of(jpeg).components();
  jpeg.info.raw_data_out = TRUE;
  jpeg.info.do_block_smoothing = FALSE;
  jpeg.call([&] { jpeg_start_decompress(&jpeg.info); });
  // It gives a row of minimum coded units at a time, in whole blocks.
  std::vector<JpegPlane> planes;
  std::array<JSAMPARRAY, kMaxJpegComponents> strips{};
  for (const jpeg_component_info& component : jpeg.components()) {
    jpeg.call([&] {
      strips[planes.size()] = jpeg.info.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&jpeg.info),
                                                          JPOOL_IMAGE, component.width_in_blocks * kDctSide,
                                                          component.v_samp_factor * kDctSide);
    });
    planes.push_back(
        {static_cast<int>(component.downsampled_width), static_cast<int>(component.downsampled_height)});
  }
  for (int strip = 0; jpeg.info.output_scanline < jpeg.info.output_height; ++strip) {
    jpeg.call([&] { jpeg_read_raw_data(&jpeg.info, strips.data(), jpeg.info.max_v_samp_factor * kDctSide); });
    for (int c = 0; c < components; ++c) {
      const int rows = jpeg.components()[c].v_samp_factor * kDctSide;
      for (int y = 0; y < std::min(rows, planes[c].height - strip * rows); ++y)
        planes[c].samples.insert(planes[c].samples.end(), strips[c][y], strips[c][y] + planes[c].width);
    }
  }
  return planes;
}

std::vector<JpegPlane> decode_jpeg_pixels(Bytes file, std::string* damage) {
  Decompressor jpeg(file);
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg.info.progress = &progress;
  const JpegShape shape = shape_of(jpeg);
  jpeg.call([&] { jpeg_start_decompress(&jpeg.info); });
  std::vector<JpegPlane> planes(shape.components(), {shape.width, shape.height});
  std::vector<uint8_t> row(planes.size() * shape.width);
  for (int y = 0; y < shape.height; ++y) {
    JSAMPROW start = row.data();
    jpeg.call([&] { jpeg_read_scanlines(&jpeg.info, &start, 1); });
    for (size_t i = 0; i < row.size(); ++i) planes[i % planes.size()].samples.push_back(row[i]);
  }
  if (damage != nullptr) *damage = jpeg.damage();
  return planes;
}

}  // namespace j2kcuda
