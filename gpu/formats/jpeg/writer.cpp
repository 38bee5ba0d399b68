#include <algorithm>

#include "formats/jpeg/jpeg.h"
#include "formats/jpeg/library.h"

namespace j2kcuda {
namespace {

class Compressor : public JpegSession<jpeg_compress_struct> {
 public:
  Compressor(int components, int quality) {
    info.input_components = components;
    info.in_color_space = components == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
    call([&] {
      jpeg_set_defaults(&info);
      jpeg_set_quality(&info, quality, TRUE);
    });
  }
};

// Writes to a vector, which grows and keeps its size for the next file.
struct GrowingOutput {
  explicit GrowingOutput(std::vector<uint8_t>& memory) : bytes(&memory) {
    constexpr size_t kFirstSize = size_t{1} << 16;
    memory.resize(std::max(memory.size(), kFirstSize));
    manager = {memory.data(), memory.size(), [](j_compress_ptr) {}, grow, [](j_compress_ptr) {}};
  }

  static boolean grow(j_compress_ptr info) {
    GrowingOutput& self = *reinterpret_cast<GrowingOutput*>(info->dest);
    const size_t full = self.bytes->size();
    if (!guarded([&] { self.bytes->resize(2 * full); }).ok()) ERREXIT1(info, JERR_OUT_OF_MEMORY, 0);
    self.manager.next_output_byte = self.bytes->data() + full;
    self.manager.free_in_buffer = full;
    return TRUE;
  }

  jpeg_destination_mgr manager{};
  std::vector<uint8_t>* bytes;
};

}  // namespace

std::array<QuantisationSteps, 2> jpeg_steps(int quality) {
  const Compressor jpeg(1, quality);
  return {steps_of(*jpeg.info.quant_tbl_ptrs[0]), steps_of(*jpeg.info.quant_tbl_ptrs[1])};
}

Bytes write_jpeg(const JpegShape& shape, int quality, Workspace frame, Bytes exif) {
  std::vector<uint8_t> segment(kExifStart.size() + exif.size());
  std::ranges::copy(exif, std::ranges::copy(kExifStart, segment.begin()).out);
  thread_local std::vector<uint8_t> memory;
  GrowingOutput destination(memory);
  Compressor jpeg(shape.components(), quality);
  jpeg.info.image_width = shape.width;
  jpeg.info.image_height = shape.height;
  jpeg.info.dest = &destination.manager;
  jpeg.info.mem->access_virt_barray = CoefficientArray::access;
  std::array<CoefficientArray, kMaxJpegComponents> arrays = coefficient_arrays(frame);
  std::array<jvirt_barray_ptr, kMaxJpegComponents> handles{};
  for (int c = 0; c < shape.components(); ++c) {
    jpeg.info.comp_info[c].h_samp_factor = shape.sampling[c].across;
    jpeg.info.comp_info[c].v_samp_factor = shape.sampling[c].down;
    handles[c] = arrays[c].handle();
  }
  jpeg.call([&] {
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(&jpeg.info);
#endif
    jpeg_write_coefficients(&jpeg.info, handles.data());
    if (!exif.empty()) jpeg_write_marker(&jpeg.info, kExifMarker, segment.data(), segment.size());
    jpeg_finish_compress(&jpeg.info);
  });
  return Bytes(memory).first(memory.size() - destination.manager.free_in_buffer);
}

}  // namespace j2kcuda
