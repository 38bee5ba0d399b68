// The source pads of j2kmxfdemux: their caps, segments, timestamps and flows.
#pragma once

#include <gst/base/gstflowcombiner.h>

#include <functional>
#include <vector>

#include "common/handles.h"
#include "formats/mxf/reader.h"

namespace j2kcuda::gst {

enum class Eye { kBoth, kLeft, kRight };

GstClockTime time_of_frame(uint64_t frame, const mxf::Rational& rate);

// The frame that is showing then.
uint64_t frame_at(GstClockTime time, const mxf::Rational& rate);

// For the streaming thread, or any that holds its lock.
class MxfOutputs {
 public:
  using MakePad = std::function<GstPad*(const char* template_name, const std::string& name)>;

  MxfOutputs(GstElement* element, MakePad make_pad, Eye eye);

  void remove_pads();

  // The first call adds the pads. Gives EOS when every track has passed the segment's end.
  GstFlowReturn push(const std::vector<mxf::Track>& tracks, const mxf::Element& element,
                     Mini<GstBuffer> bytes);

  // Null unless downstream has offered one.
  [[nodiscard]] GstAllocator* allocator(size_t track) const {
    return track < outputs_.size() ? outputs_[track].allocator.get() : nullptr;
  }

  // It is sent before the next buffer or the end.
  void begin_segment(const GstSegment& segment, uint32_t seqnum);

  // With EOS, or as a segment seek asks.
  void end_segment(GstClockTime end);
  void end_stream();

 private:
  struct Output {
    mxf::Track track;
    GstPad* pad = nullptr;
    Object<GstAllocator> allocator;
    bool is_described = false;  // By one of its frames.
    bool follows_gap = true;
    bool has_passed_stop = false;
    uint64_t next_sample = 0;
    Mini<GstBuffer> first_part;
    uint64_t first_part_frame = 0;
  };

  void add_pads(const std::vector<mxf::Track>& tracks, GstBuffer* first_picture);
  void set_caps(Output& output, GstBuffer* frame) const;
  void send_segment();
  void send(GstEvent* event);
  GstFlowReturn push_sound(Output& output, uint64_t frame, Mini<GstBuffer> bytes);
  GstFlowReturn push_picture(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes);
  GstFlowReturn push_eyes(Output& output, uint64_t frame, Mini<GstBuffer> left, Mini<GstBuffer> right);
  GstFlowReturn push_frame(Output& output, uint64_t frame, Mini<GstBuffer> bytes, guint flags = 0);
  GstFlowReturn push_buffer(Output& output, Mini<GstBuffer> buffer, GstClockTime begin, GstClockTime end,
                            guint flags);

  GstElement* const element_;
  const MakePad make_pad_;
  const Eye eye_;
  std::vector<Output> outputs_;
  std::unique_ptr<GstFlowCombiner, Releaser<gst_flow_combiner_free>> flows_{gst_flow_combiner_new()};
  GstSegment segment_{};
  uint32_t seqnum_ = gst_util_seqnum_next();
  bool needs_segment_ = true;
};

}  // namespace j2kcuda::gst
