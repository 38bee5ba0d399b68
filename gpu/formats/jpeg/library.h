// What reading and writing with libjpeg share: its errors, and coefficients that lie in our memory.
#pragma once

#include <csetjmp>
#include <cstdio>
// jpeglib.h needs FILE and size_t declared first.
#include <jpeglib.h>

#include <jerror.h>

#include <span>
#include <string>

#include "runtime/error.h"
#include "tables/dct_tables.h"

namespace j2kcuda {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr std::string_view kExifStart{"Exif\0\0", 6};

// A libjpeg compressor or decompressor.
template <class Info>
class JpegSession {
 public:
  JpegSession() {
    info.err = jpeg_std_error(&errors_.manager);
    errors_.manager.error_exit = [](j_common_ptr common) { std::longjmp(errors_of(common).exit, 1); };
    errors_.manager.emit_message = note_warning;
    call([&] {
      if constexpr (kReads) {
        jpeg_create_decompress(&info);
      } else {
        jpeg_create_compress(&info);
      }
    });
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(common()); }

  // libjpeg leaves by longjmp, so `work` must hold nothing that has a destructor.
  template <class Work>
  void call(Work work) {
    if (setjmp(errors_.exit) == 0) return work();
    if (errors_.segments > kMostSegments)
      fail(StatusCode::kUnsupported, "the JPEG has more than ", kMostSegments,
           " comments and application segments");
    char reason[JMSG_LENGTH_MAX];
    errors_.manager.format_message(common(), reason);
    fail(kReads ? StatusCode::kInvalid : StatusCode::kUnsupported, "the JPEG cannot be ",
         kReads ? "read: " : "written: ", reason);
  }

  // The first warning that means lost or wrong coefficients.
  [[nodiscard]] std::string damage() const { return errors_.damage; }

  Info info{};

 private:
  static constexpr bool kReads = std::is_same_v<Info, jpeg_decompress_struct>;

  // Limits comments and application segments, since libjpeg's time grows with the square of their number.
  static constexpr int kMostSegments = 10000;

  struct Errors {
    jpeg_error_mgr manager;
    std::jmp_buf exit;
    char damage[JMSG_LENGTH_MAX];
    int segments;
  };

  static Errors& errors_of(j_common_ptr common) { return *reinterpret_cast<Errors*>(common->err); }

  // Real writers pad between segments and misstate versions, and the picture is none the worse.
  static void note_warning(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    if (code == JTRC_MISC_MARKER && ++errors_of(common).segments > kMostSegments)
      common->err->error_exit(common);
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless && errors_of(common).damage[0] == 0)
      common->err->format_message(common, errors_of(common).damage);
  }

  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&info); }

  Errors errors_{};
};

// Has read the markers up to the first scan's data.
class Decompressor : public JpegSession<jpeg_decompress_struct> {
 public:
  explicit Decompressor(Bytes file, bool keeps_metadata = false) {
    call([&] {
      jpeg_mem_src(&info, file.data(), file.size());
      // APP0 and APP14 say only how the picture is coded.
      for (int marker = JPEG_APP0 + 1; keeps_metadata && marker < JPEG_APP0 + 16; ++marker) {
        if (marker != JPEG_APP0 + 14) jpeg_save_markers(&info, marker, UINT16_MAX);
      }
      if (keeps_metadata) jpeg_save_markers(&info, JPEG_COM, UINT16_MAX);
      jpeg_read_header(&info, TRUE);
    });
    info.dct_method = JDCT_ISLOW;
  }

  [[nodiscard]] std::span<const jpeg_component_info> components() const {
    return {info.comp_info, static_cast<size_t>(info.num_components)};
  }
};

// Stands in for one of libjpeg's arrays of coefficients, so that it reads and writes a workspace's in place.
class CoefficientArray {
 public:
  CoefficientArray() = default;
  CoefficientArray(Workspace frame, const DctPlane& plane)
      : blocks_(frame.at<JBLOCK>(plane.coefficients)), columns_(plane.columns), rows_(plane.rows) {}

  jvirt_barray_ptr handle() { return reinterpret_cast<jvirt_barray_ptr>(this); }

  // As jpeg_memory_mgr::access_virt_barray. Rows are zeroed when they are first written, while they
  // will stay in the cache.
  static JBLOCKARRAY access(j_common_ptr common, jvirt_barray_ptr handle, JDIMENSION first, JDIMENSION count,
                            boolean writes) {
    CoefficientArray& array = *reinterpret_cast<CoefficientArray*>(handle);
    if (count > MAX_SAMP_FACTOR || first + count > array.rows_) ERREXIT(common, JERR_BAD_VIRTUAL_ACCESS);
    if (writes != 0) array.zero_up_to(first + count);
    for (JDIMENSION i = 0; i < count; ++i)
      array.window_[i] = array.blocks_ + size_t{first + i} * array.columns_;
    return array.window_;
  }

  void zero_unwritten() { zero_up_to(rows_); }
  [[nodiscard]] bool holds(uint32_t columns, uint32_t rows) const {
    return columns <= columns_ && rows <= rows_;
  }

 private:
  void zero_up_to(uint32_t row) {
    for (; zeroed_ < row; ++zeroed_)
      std::memset(blocks_ + size_t{zeroed_} * columns_, 0, sizeof(JBLOCK) * columns_);
  }

  JBLOCK* blocks_ = nullptr;
  uint32_t columns_ = 0;
  uint32_t rows_ = 0;
  uint32_t zeroed_ = 0;
  JBLOCKROW window_[MAX_SAMP_FACTOR] = {};
};

inline std::array<CoefficientArray, kMaxJpegComponents> coefficient_arrays(Workspace frame) {
  std::array<CoefficientArray, kMaxJpegComponents> arrays;
  for (uint32_t c = 0; c < dct_tables(frame).components; ++c)
    arrays[c] = {frame, dct_tables(frame).planes[c]};
  return arrays;
}

inline QuantisationSteps steps_of(const JQUANT_TBL& table) { return std::to_array(table.quantval); }

}  // namespace j2kcuda
