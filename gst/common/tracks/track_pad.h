// The source pad of one track: its caps, its segments, and its frames and samples as timed buffers.
#pragma once

#include "common/tracks/sound_layout.h"
#include "common/tracks/timing.h"

namespace j2kcuda::gst {

// For the pad's streaming thread, or any that holds its lock.
class TrackPad {
 public:
  // A frame's elements: one, or its two eyes or fields. An eye that is not wanted may be null.
  using Parts = std::array<Mini<GstBuffer>, 2>;

  // Activates the pad and starts its stream. The caller adds it to the element, once it is described.
  TrackPad(GstElement* element, GstPad* pad, const TrackSettings& settings, const std::string& stream_id,
           guint group);

  [[nodiscard]] GstPad* get() const { return pad_.get(); }
  [[nodiscard]] const mxf::Track& track() const { return track_; }

  // Sets the caps, if they differ. `frame` may be null; if it can be read, it corrects the descriptor.
  void describe(const mxf::Track& track, GstBuffer* frame);

  // It is sent before the next buffer or event.
  void begin_segment(const Seek& seek);
  // Takes the event.
  void send(GstEvent* event);
  // With EOS, or as a segment seek asks.
  void end_segment(GstClockTime end);

  // Asks downstream for its memory, which may mean waiting until a queue is empty.
  void find_allocator();
  // Null unless downstream has offered one.
  [[nodiscard]] const std::shared_ptr<GstAllocator>& allocator() const { return allocator_; }

  // What lies outside the segment is left out.
  GstFlowReturn push_picture(uint64_t frame, Parts parts, const GstVideoTimeCode* timecode = nullptr);
  // Takes whole samples as they are stored, or null for that many silent ones.
  GstFlowReturn push_sound(uint64_t first_sample, uint64_t samples, Mini<GstBuffer> stored);
  // Tells downstream that these will not come.
  void skip_pictures(uint64_t frame, uint64_t count);

  void note_gap() { follows_gap_ = true; }
  [[nodiscard]] bool has_passed_stop() const { return has_passed_stop_; }

 private:
  void send_segment();
  GstFlowReturn push_buffer(Mini<GstBuffer> buffer, GstClockTime begin, GstClockTime end, guint flags,
                            const GstVideoTimeCode* timecode = nullptr);

  GstElement* element_;
  Object<GstPad> pad_;
  Eye eye_;
  AudioChannels audio_channels_;
  mxf::Track track_;
  std::optional<SoundLayout> layout_;
  std::shared_ptr<GstAllocator> allocator_;
  Seek seek_ = Seek::through_all();
  bool needs_segment_ = true;
  bool needs_language_ = true;
  bool follows_gap_ = true;
  bool has_passed_stop_ = false;
};

}  // namespace j2kcuda::gst
