// j2kmxfmux: one picture or sound stream as a DCP or IMF track file.
#include "common/element/element_type.h"
#include "common/tracks/track_input.h"
#include "elements.h"
#include "formats/package/context.h"

namespace j2kcuda::gst {
namespace {

struct MuxerSettings {
  mxf::Application application = mxf::Application::kDcp;
  mxf::Naming naming;
  uint32_t sound_frame_rate = 24;
};

// From the start to the end of one file. Its methods throw.
class MuxerSession final : public ByteSink {
 public:
  MuxerSession(GstElement* element, GstPad* source, MuxerSettings settings)
      : source_(source), settings_(std::move(settings)), errors_(element) {
    settings_.naming.check();
    gst_segment_init(&segment, GST_FORMAT_TIME);
  }

  void finish() {
    errors_.check();
    input.end();
    if (!pictures_ && !sound_) fail(StatusCode::kInvalid, "neither a picture nor sound has come");
    pictures_ ? pictures_->finish() : sound_->finish();
  }

  void write(uint64_t offset, Bytes bytes) override {
    if (!end_) begin_file();
    if (offset != end_) {
      GstSegment place;
      gst_segment_init(&place, GST_FORMAT_BYTES);
      place.start = place.time = place.position = offset;
      gst_pad_push_event(source_, gst_event_new_segment(&place));
    }
    end_ = offset + bytes.size();
    flow = gst_pad_push(source_, gst_buffer_new_memdup(bytes.data(), bytes.size()));
    if (flow != GST_FLOW_OK) fail(StatusCode::kCancelled, "downstream takes no more");
  }

  GstSegment segment{};
  GstFlowReturn flow = GST_FLOW_OK;
  TrackInput input{{
      [this](const mxf::PictureFormat& format, double) {
        pictures_.emplace(*this, settings_.application, format);
      },
      [this](const package::CodedFrame& frame) {
        package::in_context(concat("frame ", frames_++), [&] { pictures_->add(frame.codestreams); });
      },
      [this](const mxf::SoundFormat& format, double) {
        sound_.emplace(*this, settings_.application, format, settings_.naming,
                       mxf::Rational{settings_.sound_frame_rate}, mxf::StartTimecode());
      },
      [this](Bytes samples) { sound_->add(samples); },
  }};

 private:
  void begin_file() {
    const Mini<GstQuery> query(gst_query_new_seeking(GST_FORMAT_BYTES));
    gboolean can_seek = TRUE;
    if (gst_pad_peer_query(source_, query.get()))
      gst_query_parse_seeking(query.get(), nullptr, &can_seek, nullptr, nullptr);
    if (!can_seek)
      fail(StatusCode::kBadArgument,
           "a track's header is written last, so downstream must seek; write to a file");
    gst_pad_set_caps(source_, Mini<GstCaps>(gst_pad_get_pad_template_caps(source_)).get());
  }

  GstPad* const source_;
  const MuxerSettings settings_;
  const PipelineErrors errors_;
  std::optional<uint64_t> end_;  // Of the last bytes that were pushed.
  uint64_t frames_ = 0;
  std::optional<mxf::PictureWriter> pictures_;
  std::optional<mxf::SoundWriter> sound_;
};

struct MuxerState {
  MuxerSettings settings;
  GstPad* source = nullptr;
  std::unique_ptr<MuxerSession> session;
  bool has_failed = false;

  GstFlowReturn attempt(GstObject* element, const std::function<void()>& work) {
    if (!has_failed && try_writing(GST_ELEMENT(element), work)) return GST_FLOW_OK;
    has_failed = true;
    return session->flow != GST_FLOW_OK ? session->flow : GST_FLOW_ERROR;
  }
};
using MuxerType = ElementType<MuxerState>;

GstFlowReturn mux_buffer(GstPad*, GstObject* element, GstBuffer* buffer) {
  const Mini<GstBuffer> owner(buffer);
  MuxerState& state = MuxerType::state_of(element);
  return state.attempt(element, [&] { state.session->input.add(buffer, state.session->segment); });
}

gboolean mux_event(GstPad* pad, GstObject* element, GstEvent* event) {
  Mini<GstEvent> owner(event);
  MuxerState& state = MuxerType::state_of(element);
  const auto attempt = [&](const std::function<void()>& work) {
    return state.attempt(element, work) == GST_FLOW_OK;
  };
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS: return attempt([&] { state.session->input.set_caps(caps_of(event)); });
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &state.session->segment); return TRUE;
    case GST_EVENT_GAP:
    case GST_EVENT_TAG: return TRUE;
    case GST_EVENT_FLUSH_STOP:
      if (state.session->input.has_begun())
        attempt([] { fail(StatusCode::kInvalid, "the stream was sought while it was being written"); });
      break;
    case GST_EVENT_EOS:
      if (attempt([&] { state.session->finish(); })) break;
      if (state.session->flow == GST_FLOW_NOT_LINKED)
        report_last_flow(GST_ELEMENT(element), state.session->flow);
      return FALSE;
    default: break;
  }
  return gst_pad_event_default(pad, element, owner.release());
}

GstStateChangeReturn change_muxer_state(GstElement* element, GstStateChange transition) {
  MuxerState& state = MuxerType::state_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    state.has_failed = !try_writing(element, [&] {
      state.session =
          std::make_unique<MuxerSession>(element, state.source, copy_under_lock(element, state.settings));
    });
    if (state.has_failed) return GST_STATE_CHANGE_FAILURE;
  }
  const GstStateChangeReturn result = MuxerType::base()->change_state(element, transition);
  if (GST_STATE_TRANSITION_NEXT(transition) <= GST_STATE_READY) state.session.reset();
  return result;
}

void init_muxer_class(GstElementClass* klass) {
  connect_properties<MuxerType, MuxerSettings>(G_OBJECT_CLASS(klass))
      .add({"sound-frame-rate", "Frame rate of sound",
            "The picture's frame rate, by which a DCP's sound is wrapped", Mutable::kInReady},
           J2K_FIELD(sound_frame_rate), 24, 120);
  add_pad_template(klass, "sink", GST_PAD_SINK, concat(kTrackPictureCaps, "; ", kTrackSoundCaps).c_str());
  add_pad_template(klass, "src", GST_PAD_SRC, "application/mxf");
  klass->change_state = change_muxer_state;
}

void init_muxer(GstElement* element) {
  GstPad* sink = add_pad(element, "sink");
  gst_pad_set_chain_function(sink, mux_buffer);
  gst_pad_set_event_function(sink, mux_event);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  MuxerType::state_of(element).source = add_pad(element, "src");
}

}  // namespace

bool add_mxf_muxer(GstPlugin* plugin) {
  return MuxerType::add_to(plugin, GST_TYPE_ELEMENT,
                           {"j2kmxfmux", "GstJ2kMxfMux", "DCP and IMF track muxer", "Codec/Muxer",
                            "Writes JPEG 2000 pictures or PCM sound as a DCP or IMF track file"},
                           init_muxer_class, init_muxer);
}

}  // namespace j2kcuda::gst
