// JPEG's markers and entropy coding, by libjpeg-turbo. Everything here throws Error with its reason.
#pragma once

#include <j2kcuda/metadata.h>

#include <optional>
#include <string>
#include <vector>

#include "tables/jpeg_scan.h"

namespace j2kcuda {

// JFIF's colours: full-range BT.601 YCbCr of sRGB.
constexpr Signal kJfifSignal{Signal::kPrimariesBt709, Signal::kTransferSrgb, Signal::kMatrixBt601, true};

constexpr bool is_jpeg(Bytes bytes) {
  return bytes.size() >= 3 && bytes[0] == 0xFF && bytes[1] == 0xD8 && bytes[2] == 0xFF;
}

struct JpegHeader {
  JpegShape shape;
  Metadata metadata;
  std::string loss;  // What other metadata of those kinds it has, as a clause.
  bool has_limited_range = false;
};

JpegHeader read_jpeg_header(Bytes file);

// How many pictures follow the first in the file: those that it lists as its previews or gain maps, and
// others.
struct FurtherJpegs {
  uint32_t attachments = 0;
  bool has_others = false;
  bool has_video = false;     // As in the motion photos of phones.
  size_t trailing_bytes = 0;  // 0 if they are only padding.
};
FurtherJpegs find_further_jpegs(Bytes file);

// Fills the coefficients and steps of a workspace that is planned for the file's shape. Returns what
// damage it met, if any; coefficients that are missing are 0.
std::string read_jpeg_coefficients(Bytes file, Workspace frame);

// The file's scan, if it has just one, which is sequential and Huffman-coded, and all markers are in order.
// Any other file is for read_jpeg_coefficients, which also says what is wrong with it. This does not throw.
std::optional<JpegScan> find_sequential_scan(Bytes file);

// What libjpeg itself decodes, with its accurate integer DCT.
struct JpegPlane {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> samples;
};
std::vector<JpegPlane> decode_jpeg_planes(Bytes file);                                 // As coded.
std::vector<JpegPlane> decode_jpeg_pixels(Bytes file, std::string* damage = nullptr);  // Grey, or R, G and B.

// libjpeg's baseline steps for a quality from 1 to 100: luma's, then chroma's.
std::array<QuantisationSteps, 2> jpeg_steps(int quality);

// A baseline JFIF file of a workspace's coefficients, which were quantised with that quality's steps.
// The bytes are valid until the thread's next call.
Bytes write_jpeg(const JpegShape& shape, int quality, Workspace frame, Bytes exif = {});

}  // namespace j2kcuda
