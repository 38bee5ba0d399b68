// The source pads of j2ktsdemux, which turn units into buffers.
#pragma once

#include <gst/base/gstflowcombiner.h>

#include <atomic>
#include <map>
#include <set>

#include "common/caps/frame_describer.h"
#include "formats/ts/sound.h"
#include "ts/programme_reader.h"

namespace j2kcuda::gst {

// For the streaming thread, or for one that has stopped it.
class TsOutputs {
 public:
  using MakePad = std::function<GstPad*(const char* template_name, const std::string& name)>;

  TsOutputs(GstElement* element, MakePad make_pad);

  // Throws for a stream that cannot be played. Gives EOS once every pad is past the segment's end.
  GstFlowReturn push(const TsProgramme& programme, int track, ts::Unit unit, std::optional<ts::Ticks> time);

  // What a look at a file has shown: its sound tracks, and how long a frame lasts.
  void expect(std::vector<ts::SoundFormat> sounds, int64_t frame_step);

  // It goes out before each pad's next buffer.
  void set_segment(const GstSegment& segment, guint32 seqnum);

  // Sends EOS or SEGMENT_DONE. False if there has been nothing to give.
  bool end(Mini<GstEvent> event);

  void remove_pads();

  // In stream time. For any thread.
  [[nodiscard]] int64_t position() const { return position_; }

 private:
  struct Track {
    Object<GstPad> pad;  // Once it has caps.
    bool needs_segment = true;
    bool is_discontinuous = true;
    bool is_past_end = false;
    std::optional<int64_t> end;  // Of its last buffer or gap.
    ts::SoundFormat sound;
  };

  GstFlowReturn push_frame(const ts::VideoFormat& described, ts::Unit unit, std::optional<int64_t> time);
  GstFlowReturn push_sound(int index, const ts::Unit& unit, std::optional<int64_t> time);
  void set_caps(int index, GstCaps* caps);
  void set_sound_caps(int index, const ts::SoundFormat& format);
  void open_silent_pads(size_t first);
  void open_pads(const TsProgramme& programme, bool has_waited);
  void warn_once(const std::string& text);
  void open_segment(Track& track);
  bool is_in_segment(Track& track, std::optional<int64_t> time, int64_t duration);
  GstFlowReturn push_buffer(Track& track, GstBuffer* buffer);
  void keep_pads_together(const TsProgramme& programme, int64_t time);

  GstElement* const element_;
  const MakePad make_pad_;
  const guint group_ = gst_util_group_id_next();
  std::unique_ptr<GstFlowCombiner, Releaser<gst_flow_combiner_free>> flows_{gst_flow_combiner_new()};
  std::map<int, Track> tracks_;
  FrameDescriber describer_;
  GstSegment segment_{};
  guint32 seqnum_ = GST_SEQNUM_INVALID;
  std::map<int, Object<GstPad>> requested_;
  std::vector<ts::SoundFormat> expected_sounds_;
  int64_t frame_step_ = 0;
  // Since the segment began.
  std::optional<int64_t> first_time_;
  size_t bytes_ = 0;
  bool has_all_pads_ = false;
  std::set<std::string> warnings_;
  std::atomic<int64_t> position_ = 0;
};

}  // namespace j2kcuda::gst
