// The source pads of j2kmxfdemux, which one thread feeds with a file's elements.
#pragma once

#include <gst/base/gstflowcombiner.h>

#include "common/tracks/track_pad.h"
#include "formats/mxf/reader.h"

namespace j2kcuda::gst {

// For the streaming thread, or any that holds its lock.
class MxfOutputs {
 public:
  MxfOutputs(GstElement* element, MakePad make_pad, TrackSettings settings)
      : element_(element), make_pad_(std::move(make_pad)), settings_(std::move(settings)) {}

  void remove_pads();

  // The first call adds the pads. `bytes` is null for an element that cannot be trusted. Gives EOS when every
  // track has passed the segment's end.
  GstFlowReturn push(const std::vector<mxf::Track>& tracks, const mxf::Element& element,
                     Mini<GstBuffer> bytes);

  // Null unless downstream has offered one.
  [[nodiscard]] GstAllocator* allocator(size_t track) const {
    return track < outputs_.size() ? outputs_[track].pad.allocator().get() : nullptr;
  }

  void begin_segment(const Seek& seek);

  // With EOS, or as a segment seek asks.
  void end_segment(GstClockTime end);
  void end_stream();

 private:
  struct Output {
    TrackPad pad;
    bool is_described = false;  // By one of its frames.
    uint64_t next_sample = 0;
    Mini<GstBuffer> first_part;
    uint64_t first_part_frame = 0;
  };

  void add_pads(const std::vector<mxf::Track>& tracks, GstBuffer* first_picture);
  static GstFlowReturn push_sound(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes);
  static GstFlowReturn push_picture(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes);

  GstElement* const element_;
  const MakePad make_pad_;
  const TrackSettings settings_;
  std::vector<Output> outputs_;
  std::unique_ptr<GstFlowCombiner, Releaser<gst_flow_combiner_free>> flows_{gst_flow_combiner_new()};
  Seek seek_ = Seek::through_all();
};

}  // namespace j2kcuda::gst
