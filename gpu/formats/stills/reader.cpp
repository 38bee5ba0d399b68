#include "formats/stills/reader.h"

#include <png.h>

#include <algorithm>
#include <cctype>
#include <csetjmp>
#include <cstring>

#include "formats/source_metadata.h"
#include "formats/stills/png_chunks.h"
#include "io/byte_reader.h"
#include "runtime/limits.h"
#include "runtime/portable.h"

namespace j2kcuda {
namespace {

void check_size(const RawFile& file, uint64_t max_pixels) {
  if (uint64_t{file.width} * file.height <= max_pixels) return;
  fail(StatusCode::kTooLarge, "the picture is ", file.width, "x", file.height, ", more than max-pixels (",
       max_pixels, ")");
}

class PngReader {
 public:
  explicit PngReader(Bytes bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  RawFile read(uint64_t max_pixels) {
    constexpr uint64_t kBestDeflateRatio = 1032;
    constexpr size_t kMostTextGrowth = size_t{4} << 20;
    const size_t file_bytes = rest_.size();
    int passes = 1;
    int grey_depth = 0;
    uint64_t coded_row_bytes = 0;
    call([&] {
      png_set_read_fn(png_, this, on_read);
      png_set_user_limits(png_, limits::kMaxSide, limits::kMaxSide);
      keep_png_chunks(png_);
      png_read_info(png_, info_);
      coded_row_bytes = png_get_rowbytes(png_, info_);
      // Grey of fewer than 8 bits keeps its values.
      if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY &&
          png_get_valid(png_, info_, PNG_INFO_tRNS) == 0)
        grey_depth = png_get_bit_depth(png_, info_);
      grey_depth != 0 ? png_set_packing(png_) : png_set_expand(png_);
      png_set_swap(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    RawFile file{png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                 png_get_channels(png_, info_),
                 grey_depth != 0 ? grey_depth : png_get_bit_depth(png_, info_)};
    check_size(file, max_pixels);
    if (coded_row_bytes * file.height > kBestDeflateRatio * rest_.size())
      fail(StatusCode::kInvalid, "the PNG is cut short: it is too small to hold ", file.width, "x",
           file.height, " pixels");
    file.samples.resize(file.row_bytes() * file.height);
    call([&] {
      for (size_t row = 0; row < size_t{file.height} * passes; ++row)
        png_read_row(png_, &file.samples[row % file.height * file.row_bytes()], nullptr);
    });
    // Metadata may follow the rows too.
    if (const Status end = guarded([&] { call([&] { png_read_end(png_, info_); }); }); !end.ok())
      file.loss = end.message;
    if (file.loss.empty() && !is_only_padding(rest_))
      file.loss = concat(rest_.size(), " bytes follow its end");
    if (!damage_.empty()) file.loss = "its metadata is damaged: " + damage_;
    if (!std::ranges::search(rest_, std::array<uint8_t, 6>{0x89, 'P', 'N', 'G', '\r', '\n'}).empty())
      file.loss = "it holds more than one picture";
    if (has_too_much_) file.loss = "it has more than 1000 chunks of metadata, or more than 64 MiB of text";
    read_png_chunks(png_, info_, file);
    // Text is kept without its compression.
    if (std::vector<uint8_t>& chunks = file.metadata.source_chunks;
        chunks.size() > file_bytes + kMostTextGrowth) {
      chunks = {};
      file.loss = "its text would make the result over 4 MiB larger";
    }
    return file;
  }

 private:
  // libpng leaves by longjmp, so `work` must hold nothing that has a destructor.
  template <class Work>
  void call(Work work) {
    if (setjmp(png_jmpbuf(png_)) != 0) fail(StatusCode::kInvalid, "the PNG cannot be read: ", reason_);
    work();
  }

  static void on_error(png_structp png, png_const_charp reason) {
    static_cast<PngReader*>(png_get_error_ptr(png))->reason_ = reason;
    png_longjmp(png, 1);
  }

  // libpng passes over such a chunk. Its other warnings are of writers' harmless habits.
  static void on_warning(png_structp png, png_const_charp reason) {
    const std::string_view text(reason);
    const bool is_kept =
        std::string_view("bKGD hIST sBIT sPLT tIME").find(text.substr(0, 4)) == std::string_view::npos;
    PngReader& self = *static_cast<PngReader*>(png_get_error_ptr(png));
    for (const char* damage : {": CRC error", ": truncated", ": too short", ": incorrect data check"}) {
      if (is_kept && text.ends_with(damage)) self.damage_ = text;
    }
    if (is_kept && text.ends_with(": truncated")) self.damage_ += ", or it has more than 64 MiB of text";
    for (const char* excess : {"space in chunk cache", ": insufficient memory", ": out of memory",
                               ": chunk data is too large", "exceeds memory limits"})
      self.has_too_much_ |= is_kept && text.ends_with(excess);
  }

  // Before each chunk. All text shares one limit, since it may inflate a thousandfold.
  void limit_next_chunk() {
    png_textp texts = nullptr;
    for (const int count = png_get_text(png_, info_, &texts, nullptr); counted_texts_ < count;
         ++counted_texts_)
      room_ -=
          std::min(room_ - kLeastRoom, texts[counted_texts_].text_length + texts[counted_texts_].itxt_length);
    png_set_chunk_malloc_max(png_, room_);
  }

  static void on_read(png_structp png, png_bytep to, size_t count) {
    Bytes& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is cut short");
    // libpng takes the memory for some chunks by their stated length, whatever its limit. Pixels are read in
    // pieces.
    if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0 && count == 8 &&
        big_endian_32(rest.data()) > rest.size() && std::memcmp(&rest[4], "IDAT", 4) != 0)
      png_error(png, "it is cut short in a chunk");
    if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0)
      static_cast<PngReader*>(png_get_io_ptr(png))->limit_next_chunk();
    std::memcpy(to, rest.data(), count);
    rest = rest.subspan(count);
  }

  static constexpr size_t kLeastRoom = 4096;

  Bytes rest_;
  size_t room_ = size_t{64} << 20;
  int counted_texts_ = 0;
  bool has_too_much_ = false;
  std::string reason_;
  std::string damage_;
  png_structp png_;
  png_infop info_;
};

// Skips white space and comments before it, and the one character after it, which it leaves in `letter`.
uint32_t read_pnm_number(ByteReader& in, uint8_t& letter) {
  letter = in.u8();
  for (bool in_comment = false; in_comment || letter == '#' || std::isspace(letter) != 0; letter = in.u8())
    in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
  uint32_t number = 0;
  for (; std::isdigit(letter) != 0 && number <= limits::kMaxSide; letter = in.u8())
    number = 10 * number + (letter - '0');
  if (number == 0 || number > limits::kMaxSide || std::isspace(letter) == 0)
    fail(StatusCode::kInvalid, "the PGM or PPM header has a bad size or largest value");
  return number;
}

// A header ends with one character, but some writers end it with CR LF. So after CR, an LF may be a sample.
bool ends_in_pair(Bytes header, Bytes rest, size_t sample_bytes) {
  if (rest.empty() || rest.front() != '\n') return false;
  if (const auto earlier = std::ranges::find(header, '\r'); earlier != header.end())
    return earlier[1] == '\n';
  if (rest.size() == sample_bytes + 1 && rest.back() != '\n' && rest.back() != '\r') return true;
  fail(StatusCode::kInvalid, "it cannot be told whether the PGM or PPM header ends in CR or in CR LF");
}

RawFile read_pnm(Bytes bytes, uint64_t max_pixels) {
  ByteReader in(bytes, "PGM or PPM file");
  RawFile file{.channels = in.take(2)[1] == '5' ? 1 : 3};
  uint8_t letter = 0;
  file.width = read_pnm_number(in, letter);
  file.height = read_pnm_number(in, letter);
  const uint32_t largest = read_pnm_number(in, letter);
  if (largest > UINT16_MAX)
    fail(StatusCode::kInvalid, "the PGM or PPM header gives a largest value of ", largest);
  file.depth = width_of(largest);
  check_size(file, max_pixels);
  const size_t size = file.row_bytes() * file.height;
  if (letter == '\r' &&
      ends_in_pair(bytes.first(bytes.size() - in.remaining() - 1), bytes.last(in.remaining()), size))
    in.take(1);
  const Bytes samples = in.take(size);
  const Bytes beyond = in.take(in.remaining());
  if (!std::ranges::all_of(beyond, [](uint8_t byte) { return std::isspace(byte) != 0 || byte == 0; }))
    file.loss =
        concat("it holds more than one picture, or has ", beyond.size(), " bytes more than its header says");
  if (largest != (1U << file.depth) - 1)
    file.loss =
        concat("its white (maxval) is ", largest, ", and that of JPEG 2000 is always a power of two less 1");
  file.samples.resize(size);
  for (size_t at = 0; at < size; at += file.sample_bytes()) {
    const uint32_t value = file.depth > 8 ? big_endian_16(&samples[at]) : samples[at];
    if (value > largest)
      fail(StatusCode::kInvalid, "it has a sample of ", value,
           ", above its header's largest value (maxval) of ", largest);
    store_sample(&file.samples[at], static_cast<int>(file.sample_bytes()), value);
  }
  return file;
}

}  // namespace

RawFile read_raw_file(Bytes bytes, uint64_t max_pixels) {
  if (bytes.size() >= 8 && png_sig_cmp(bytes.data(), 0, 8) == 0) return PngReader(bytes).read(max_pixels);
  if (bytes.size() >= 2 && bytes[0] == 'P' && (bytes[1] == '5' || bytes[1] == '6'))
    return read_pnm(bytes, max_pixels);
  fail(StatusCode::kUnsupported, "it is no PNG, binary PGM or PPM, or JPEG file");
}

}  // namespace j2kcuda
