// The typefinder that leads transport streams with JPEG 2000 video to j2ktsdemux.
#include "common/handles.h"
#include "elements.h"
#include "ts/programmes.h"
#include "ts/stream_caps.h"

namespace j2kcuda::gst {
namespace {

void find_transport_stream(GstTypeFind* find, gpointer) {
  constexpr size_t kMostBytes = 16 << 20;
  ts::PacketFinder packets;
  ProgrammeFinder programmes(-1);
  size_t found = 0;
  // The first piece is small, since most files are something else. So are the last, where a large one fails.
  for (size_t at = 0, piece = 1024; at < kMostBytes && piece >= ts::kPacketBytes;) {
    const guint8* bytes = gst_type_find_peek(find, static_cast<gint64>(at), piece);
    if (bytes == nullptr) {
      piece /= 2;
      continue;
    }
    packets.feed({bytes, piece}, [&](const ts::Packet& packet, uint64_t) {
      ++found;
      programmes.add(packet);
    });
    if (programmes.chosen() && programmes.chosen()->video_pid)
      return gst_type_find_suggest(find, GST_TYPE_FIND_MAXIMUM,
                                   Mini<GstCaps>(gst_caps_from_string(kJpeg2000TsCaps)).get());
    if (found == 0 || programmes.knows_all()) return;
    at += piece;
    piece = std::min<size_t>(2 * piece, 64 << 10);
  }
}

}  // namespace

bool add_ts_typefinder(GstPlugin* plugin) {
  const Mini<GstCaps> caps(gst_caps_from_string(kJpeg2000TsCaps));
  return gst_type_find_register(plugin, "j2kcuda-ts", kTopRank, find_transport_stream, "ts", caps.get(),
                                nullptr, nullptr);
}

}  // namespace j2kcuda::gst
