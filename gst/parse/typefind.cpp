// The typefinders that lead to the demuxer and the parser.
#include <algorithm>

#include "common/handles.h"
#include "elements.h"
#include "formats/j2k/boxes.h"
#include "formats/j2k/framing.h"
#include "formats/mxf/partition.h"

namespace j2kcuda::gst {
namespace {

// As much of the stream's start as can be had, up to a limit.
class Head final : public ByteSource {
 public:
  Head(GstTypeFind* find, size_t most) {
    if (const guint64 length = gst_type_find_get_length(find); length > 0) most = std::min(most, length);
    for (; most > 0 && bytes_.empty(); most /= 2) {
      if (const guint8* data = gst_type_find_peek(find, 0, most)) bytes_ = {data, most};
    }
  }

  [[nodiscard]] size_t size() const override { return bytes_.size(); }
  void read(size_t offset, std::span<uint8_t> out) const override {
    std::ranges::copy(bytes_.subspan(offset, out.size()), out.begin());
  }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

void suggest(GstTypeFind* find, const char* media_type) {
  gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, media_type);
}

// An encrypted file is claimed whatever it holds: mxfdemux may crash on it, and cannot decrypt it. It aborts
// on clip-wrapped sound too.
bool is_our_mxf(const Head& head) {
  bool is_ours = false;
  guarded([&] {
    const std::optional<mxf::Klv> header = mxf::find_header_partition(head);
    if (!header) return;
    const mxf::Partition partition = mxf::read_partition(head, *header);
    is_ours = partition.is_encrypted() ||
              ((partition.has_jpeg2000_frames() || partition.has_only_pcm()) && partition.is_single_item());
  });
  return is_ours;
}

void find_mxf(GstTypeFind* find, gpointer) {
  constexpr size_t kRoomForThePack = 4096;
  if (is_our_mxf(Head(find, mxf::kLongestRunIn + kRoomForThePack))) suggest(find, kMxfMediaType);
}

void find_picture(GstTypeFind* find, gpointer) {
  constexpr size_t kBrandOffset = 20;
  const Bytes head = Head(find, kBrandOffset + 4).bytes();
  const FrameStart start = sniff_frame_start(head);
  if (start == FrameStart::kCodestream) suggest(find, "image/x-jpc");
  // A box of the long form is known by its type alone, which is too little to claim a file by.
  if (start == FrameStart::kCodestreamBox && big_endian_32(head.data()) != 1) suggest(find, "image/x-j2c");
  if (start != FrameStart::kFile || head.size() < kBrandOffset + 4) return;
  // Motion JPEG 2000 and JPM have the same signature.
  const uint32_t brand = big_endian_32(&head[kBrandOffset]);
  if (brand == box_type("jp2 ") || brand == box_type("jph ") || brand == box_type("jpx "))
    suggest(find, "image/jp2");
}

bool register_typefinder(GstPlugin* plugin, const char* name, GstTypeFindFunction function,
                         const char* extensions, const char* media_types) {
  const Mini<GstCaps> caps(gst_caps_from_string(media_types));
  return gst_type_find_register(plugin, name, kTopRank, function, extensions, caps.get(), nullptr, nullptr);
}

}  // namespace

bool add_typefinders(GstPlugin* plugin) {
  return register_typefinder(plugin, "j2kcuda-mxf", find_mxf, "mxf", kMxfMediaType) &&
         register_typefinder(plugin, "j2kcuda-picture", find_picture, "j2c,j2k,jpc,jhc,jp2,jph,jpx,jpf",
                             "image/x-jpc; image/x-j2c; image/jp2");
}

}  // namespace j2kcuda::gst
