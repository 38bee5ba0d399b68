// Typefinding, the cutting of buffers into JPEG 2000 and JPEG frames, and a JPEG's header.
#pragma once

#include <gst/base/gsttypefindhelper.h>

#include "common/framing/container_labels.h"
#include "common/framing/frame_gatherer.h"
#include "common/memory/mapped_buffer.h"
#include "formats/jpeg/jpeg.h"
#include "formats/matroska/video_labels.h"
#include "fuzz/checks.h"
#include "transcode/input_framer.h"

namespace j2kcuda::fuzz::framing_target {

using gst::Mini;

constexpr size_t kMostBuffers = 64;
constexpr const char* kCaps[] = {
    "image/x-jpc",
    "image/jpeg",
    "image/x-jpc, alignment=frame",
    "image/jpeg, parsed=true",
    "image/x-jpc, fields=2, height=16, framerate=25/1",
    "image/x-jpc-striped, num-stripes=3",
};

// Sizes under 128 are taken as they are, and the rest reach to some thousands.
template <class Feed>
void cut_into_buffers(Bytes data, const FramingChoices& choices, Feed feed) {
  for (size_t i = 0; !data.empty(); ++i) {
    const size_t choice = choices.buffer_bytes[i % std::size(choices.buffer_bytes)];
    const size_t wanted = choice < 128 ? choice : (choice - 127) * 128;
    const size_t size = i == kMostBuffers ? data.size() : std::min(wanted, data.size());
    Mini<GstBuffer> buffer(size > 0 ? gst_buffer_new_memdup(data.data(), size) : gst_buffer_new());
    if ((choices.has_times >> i % 8 & 1) != 0) GST_BUFFER_PTS(buffer.get()) = i * 20 * GST_MSECOND;
    feed(std::move(buffer));
    data = data.subspan(size);
  }
}

inline void check_frame(GstBuffer* frame, Bytes data) {
  const gst::MappedBuffer mapped(frame);
  const Bytes bytes = mapped.bytes();
  require(!bytes.empty() && memmem(data.data(), data.size(), bytes.data(), bytes.size()) != nullptr,
          "a frame is a run of the input");
}

inline void gather(Bytes data, const FramingChoices& choices, GstCaps* caps) {
  gst::FrameGatherer gatherer(gst::FrameGatherer::Stripes::kGathered, [&](const gst::CodedFrame& frame) {
    for (const Mini<GstBuffer>& part : frame.parts) check_frame(part.get(), data);
    return GST_FLOW_OK;
  });
  gatherer.note_event(Mini<GstEvent>(gst_event_new_caps(caps)).get());
  cut_into_buffers(data, choices, [&](Mini<GstBuffer> buffer) { gatherer.feed(std::move(buffer)); });
  gatherer.note_event(Mini<GstEvent>(gst_event_new_eos()).get());
}

inline void frame_for_transcoding(Bytes data, const FramingChoices& choices, GstCaps* caps) {
  gst::InputFramer framer;
  const auto check = [&](const gst::InputFramer::Pictures& pictures) {
    for (const Mini<GstBuffer>& picture : pictures) check_frame(picture.get(), data);
  };
  if (choices.caps > 0) framer.set_caps(caps);
  cut_into_buffers(data, choices, [&](Mini<GstBuffer> buffer) { check(framer.feed(std::move(buffer))); });
  check(framer.drain());
}

// On a source that checks each read, as a queue of buffers does not.
template <class Follower>
void follow(Bytes data, size_t step) {
  CheckedSource source(data);
  Follower follower;
  std::optional<size_t> length;
  for (source.arrived = 0; !length && source.arrived < data.size(); length = follower.follow(source))
    source.arrived = std::min(source.arrived + step + source.arrived / 8, data.size());
  require(!length || (*length > 0 && *length <= source.arrived), "a frame ends within what has arrived");
}

inline bool run(Bytes bytes) {
  const auto [choices, data] = Input<FramingChoices>(bytes);
  if (data.empty()) return true;
  const Mini<GstCaps> found(gst_type_find_helper_for_data(nullptr, data.data(), data.size(), nullptr));

  const Mini<GstCaps> caps(gst_caps_from_string(kCaps[choices.caps % std::size(kCaps)]));
  frame_for_transcoding(data, choices, caps.get());
  matroska::read_video_labels(CheckedSource(data), 1);
  const size_t step = choices.buffer_bytes[0] + 1;
  if (is_jpeg(data)) {
    follow<JpegFollower>(data, step);
    attempt([&bytes = data] { read_jpeg_header(bytes); });
    find_further_jpegs(data);
  } else {
    gather(data, choices, caps.get());
    gst::recognise_fields(Mini<GstBuffer>(gst_buffer_new_memdup(data.data(), data.size())).get(),
                          gst_caps_get_structure(caps.get(), 0));
    if (sniff_frame_start(data) != FrameStart::kNone) follow<FrameFollower>(data, step);
  }
  return true;
}

}  // namespace j2kcuda::fuzz::framing_target
