#include "ts/tables.h"

#include "formats/ts/sound.h"
#include "ts/mpegts_library.h"

namespace j2kcuda::gst {

void set_tables(const TsTables& tables, unsigned version, ts::Multiplexer& multiplexer) {
  gst_mpegts_initialize();
  const auto set = [&](uint16_t pid, const Mini<GstMpegtsSection>& section, unsigned section_version) {
    section->version_number = section_version % 32;
    gsize size = 0;
    const guint8* bytes = gst_mpegts_section_packetize(section.get(), &size);
    multiplexer.set_table(pid, {bytes, size});
  };
  GstMpegtsPatProgram* listed = gst_mpegts_pat_program_new();
  listed->program_number = tables.programme_number;
  listed->network_or_program_map_PID = kPmtPid;
  GPtrArray* pat = gst_mpegts_pat_new();
  g_ptr_array_add(pat, listed);
  set(0, Mini<GstMpegtsSection>(gst_mpegts_section_from_pat(pat, 1)), 0);

  GstMpegtsPMT* pmt = gst_mpegts_pmt_new();
  pmt->program_number = tables.programme_number;
  pmt->pcr_pid = ts::Multiplexer::kPcrPid;
  const auto list_stream = [&](uint8_t type, uint16_t pid, GstMpegtsDescriptor* descriptor) {
    GstMpegtsPMTStream* stream = gst_mpegts_pmt_stream_new();
    stream->stream_type = type;
    stream->pid = pid;
    g_ptr_array_add(stream->descriptors, descriptor);
    g_ptr_array_add(pmt->streams, stream);
  };
  const std::vector<uint8_t> body = ts::write_video_descriptor(tables.video);
  list_stream(ts::kVideoStreamType, kVideoPid,
              gst_mpegts_descriptor_from_custom(ts::kVideoDescriptorTag, body.data(), body.size()));
  for (const uint16_t pid : tables.sound_pids)
    list_stream(ts::kPrivateStreamType, pid,
                gst_mpegts_descriptor_from_registration(ts::kSoundRegistration, nullptr, 0));
  set(kPmtPid, Mini<GstMpegtsSection>(gst_mpegts_section_from_pmt(pmt, kPmtPid)), version);
}

}  // namespace j2kcuda::gst
