#include "formats/j2k/header_reading.h"

#include "formats/j2k/boxes.h"
#include "formats/j2k/markers.h"

namespace j2kcuda {
namespace {

class BodySkipper {
 public:
  BodySkipper(const ByteSource& file, std::span<uint8_t> out) : file_(file), out_(out) {}

  void run() {
    if (has(0, 2)) big_endian_16(out_.data()) == kSoc ? walk_codestream(0, out_.size()) : walk_boxes();
    read_up_to(out_.size());
  }

 private:
  void read_up_to(size_t end) {
    constexpr size_t kLeastRead = 1024;
    if (end <= done_) return;
    end = std::min(std::max(end, done_ + kLeastRead), out_.size());
    file_.read(done_, out_.subspan(done_, end - done_));
    done_ = end;
  }

  bool has(size_t at, size_t bytes) {
    if (at > out_.size() || bytes > out_.size() - at) return false;
    read_up_to(at + bytes);
    return true;
  }

  void walk_boxes() {
    constexpr size_t kLongBoxHeader = 16;
    for (size_t at = 0; has(at, kLongBoxHeader);) {
      ByteReader in(out_.subspan(at), "file");
      const FileBox box = take_box(in);
      at = out_.size() - in.remaining();
      if (is_codestream_box(box.type)) return walk_codestream(at - box.contents.size(), at);
    }
  }

  void walk_codestream(size_t at, size_t end) {
    size_t part_end = 0;
    for (at += 2; at + kSotBytes <= end && has(at, kSotBytes);) {
      const uint32_t code = big_endian_16(&out_[at]);
      if (code == kSot) part_end = at + big_endian_32(&out_[at + 6]);
      if (!is_marker(code) || code == kEoc || (code == kSod && (part_end < at + 2 || part_end > end))) return;
      if (code == kSod) {
        at = part_end;
        done_ = std::max(done_, at);
      } else {
        at += 2 + (is_bare_marker(code) ? 0 : big_endian_16(&out_[at + 2]));
      }
    }
  }

  const ByteSource& file_;
  std::span<uint8_t> out_;
  size_t done_ = 0;  // All before it has been read or skipped.
};

}  // namespace

void read_all_but_bodies(const ByteSource& file, std::span<uint8_t> out) { BodySkipper(file, out).run(); }

}  // namespace j2kcuda
