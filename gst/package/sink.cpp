// j2kpackagesink: a picture stream and its sound as a whole DCP or IMF package.
#include <set>
#include <thread>

#include "common/element/element_type.h"
#include "common/tracks/track_input.h"
#include "elements.h"
#include "package/track_sink.h"

namespace j2kcuda::gst {
namespace {

// The number of the picture's pad; those of sound are their own.
constexpr size_t kPicturePad = SIZE_MAX;

struct PackageSinkSettings : package::PackageSettings {
  double speed = 1;
  bool requires_duration = false;
};

// From the start to the end of one package. Its methods throw.
class PackageSinkSession {
 public:
  PackageSinkSession(GstElement* element, const PackageSinkSettings& settings)
      : element_(element),
        speed_(settings.speed),
        requires_duration_(settings.requires_duration),
        errors_(element),
        writer_(settings) {}

  TrackInput& input(size_t pad) {
    const std::lock_guard lock(mutex_);
    if (const auto known = inputs_.find(pad); known != inputs_.end()) return known->second;
    TrackReceiver receiver{
        [this](const mxf::PictureFormat& format, double time) { writer_.begin_pictures(format, time); },
        [this](package::CodedFrame frame) { writer_.add_picture(std::move(frame)); },
        [this, pad](const mxf::SoundFormat& format, double time) { writer_.begin_sound(pad, format, time); },
        [this, pad](Bytes samples) { writer_.add_sound(pad, samples); }};
    return inputs_.try_emplace(pad, std::move(receiver), speed_).first->second;
  }

  // A pad behind a decodebin whose source has no sound never gets an event, not even the end.
  void require_fed(const std::set<size_t>& pads, bool waits) {
    using std::chrono::steady_clock;
    if (!deadline_) deadline_ = steady_clock::now() + std::chrono::seconds(5);
    for (const size_t number : pads) {
      const std::string name = concat("audio_", number);
      const Object<GstPad> pad(gst_element_get_static_pad(element_, name.c_str()));
      while (pad && take_string(gst_pad_get_stream_id(pad.get())).empty()) {
        if (steady_clock::now() > *deadline_)
          fail(StatusCode::kInvalid, "nothing feeds the pad ", name,
               "; leave it out if the source has no sound");
        if (!waits) break;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
    }
  }

  // The last of the pads to end finishes the package.
  void end(size_t pad, const std::set<size_t>& pads) {
    errors_.check();
    input(pad).end();
    if (pad == kPicturePad) require_fed(pads, true);
    if (pad != kPicturePad && !input(pad).has_begun()) warn(concat("no sound has come to audio_", pad));
    std::unique_lock lock(mutex_);
    if (!ended_.insert(pad).second || !std::ranges::includes(ended_, pads)) return;
    lock.unlock();
    if (requires_duration_) require_duration();
    writer_.finish([this](const std::string& text) { warn(text); });
  }

  std::atomic<bool> has_failed = false;

 private:
  // A demuxer ends a file that is cut short as if it were whole, and qtdemux 1.22 some that were trimmed.
  void require_duration() const {
    constexpr double kTolerance = 0.1;
    gint64 stated = 0;
    const Object<GstPad> pad(gst_element_get_static_pad(element_, "video"));
    if (!gst_pad_peer_query_duration(pad.get(), GST_FORMAT_TIME, &stated)) return;
    const double wanted = static_cast<double>(stated) / GST_SECOND / speed_;
    double end = 0;
    for (const auto& [number, input] : inputs_) end = std::max(end, input.end_time());
    if (end < wanted - kTolerance)
      fail(StatusCode::kInvalid, "the source says that it lasts ", wanted, " s, and only ", end,
           " s have come; if it is whole, convert it with another program, and else give the script "
           "--no-strict");
  }

  void warn(const std::string& text) const {
    GST_ELEMENT_WARNING(element_, STREAM, MUX, ("%s", text.c_str()), (nullptr));
  }

  GstElement* const element_;
  const double speed_;
  const bool requires_duration_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;  // For the picture's thread.
  const PipelineErrors errors_;
  package::PackageWriter writer_;
  std::mutex mutex_;
  std::map<size_t, TrackInput> inputs_;
  std::set<size_t> ended_;
};

struct PackageSinkState {
  PackageSinkSettings settings;
  std::set<size_t> pads;  // Also under the object's lock.
  std::unique_ptr<PackageSinkSession> session;
};
using PackageSinkType = ElementType<PackageSinkState, GstBin, GstBinClass>;

GstPad* add_track_pad(GstElement* element, GstPadTemplate* pad_template, size_t pad) {
  PackageSinkState& state = PackageSinkType::state_of(element);
  const auto attempt = [element, &state](const std::function<void(PackageSinkSession&)>& work) {
    PackageSinkSession& session = *state.session;
    if (session.has_failed || !try_writing(element, [&] { work(session); })) session.has_failed = true;
    return !session.has_failed;
  };
  const auto refuse_seek = [pad](PackageSinkSession& session) {
    if (session.input(pad).has_begun())
      fail(StatusCode::kInvalid, "the stream was sought while it was being written");
  };
  // Sound may start late, so only the picture is waited for. With no such sink, a pipeline can miss its end.
  GstElement* sink = make_track_sink(
      pad == kPicturePad ? kTrackPictureCaps : kTrackSoundCaps, pad == kPicturePad,
      {[=](GstCaps* caps) { return attempt([&](auto& session) { session.input(pad).set_caps(caps); }); },
       [=, &state](GstBuffer* buffer, const GstSegment& segment) {
         return attempt([&](auto& session) {
           if (pad == kPicturePad) session.require_fed(copy_under_lock(element, state.pads), false);
           session.input(pad).add(buffer, segment);
         });
       },
       [=] { return attempt(refuse_seek); },
       [=, &state] {
         return attempt([&](auto& session) { session.end(pad, copy_under_lock(element, state.pads)); });
       }});
  const std::string name = pad == kPicturePad ? "video" : concat("audio_", pad);
  gst_object_set_name(GST_OBJECT(sink), name.c_str());
  gst_bin_add(GST_BIN(element), sink);
  gst_element_sync_state_with_parent(sink);
  GstPad* ghost = gst_ghost_pad_new_from_template(
      name.c_str(), Object<GstPad>(gst_element_get_static_pad(sink, "sink")).get(), pad_template);
  gst_element_add_pad(element, ghost);
  return ghost;
}

GstPad* request_sound_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* name,
                          const GstCaps*) {
  std::set<size_t>& pads = PackageSinkType::state_of(element).pads;
  unsigned number = 0;
  GST_OBJECT_LOCK(element);
  if (name == nullptr || std::sscanf(name, "audio_%u", &number) != 1) {
    while (pads.contains(number)) ++number;
  }
  const bool is_new = pads.insert(number).second;
  GST_OBJECT_UNLOCK(element);
  return is_new ? add_track_pad(element, pad_template, number) : nullptr;
}

void release_sound_pad(GstElement* element, GstPad* pad) {
  const std::string name = take_string(gst_pad_get_name(pad));
  gst_element_remove_pad(element, pad);
  if (const Object<GstElement> sink{gst_bin_get_by_name(GST_BIN(element), name.c_str())}) {
    gst_element_set_state(sink.get(), GST_STATE_NULL);
    gst_bin_remove(GST_BIN(element), sink.get());
  }
  GST_OBJECT_LOCK(element);
  std::erase_if(PackageSinkType::state_of(element).pads,
                [&](size_t number) { return concat("audio_", number) == name; });
  GST_OBJECT_UNLOCK(element);
}

GstStateChangeReturn change_package_sink_state(GstElement* element, GstStateChange transition) {
  PackageSinkState& state = PackageSinkType::state_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !try_writing(element, [&] {
        state.session.reset();
        state.session =
            std::make_unique<PackageSinkSession>(element, copy_under_lock(element, state.settings));
      }))
    return GST_STATE_CHANGE_FAILURE;
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(PackageSinkType::base())->change_state(element, transition);
  if (GST_STATE_TRANSITION_NEXT(transition) <= GST_STATE_READY) state.session.reset();
  return result;
}

void init_package_sink_class(GstBinClass* klass) {
  auto& table = connect_properties<PackageSinkType, PackageSinkSettings>(G_OBJECT_CLASS(klass));
  table.add({"location", "Location", "The package's folder, which must be new or empty", Mutable::kInReady},
            J2K_FIELD(location));
  table.add({"content-kind", "Content kind", "feature, trailer, short, advertisement, test, episode, ...",
             Mutable::kInReady},
            J2K_FIELD(kind));
  table.add({"issuer", "Issuer", "Who issues the package", Mutable::kInReady}, J2K_FIELD(issuer));
  table.add({"reel-duration", "Reel duration", "The seconds in each picture file (0: all in one)",
             Mutable::kInReady},
            J2K_FIELD(reel_seconds), 0, 86400);
  table.add({"speed", "Speed",
             "How much faster than their timestamps the streams play, such as 1.001 for 23.976 frames a "
             "second as 24",
             Mutable::kInReady},
            J2K_FIELD(speed), 0.5, 2.0);
  table.add({"require-duration", "Require duration", "Fail if less comes than the source says that it has",
             Mutable::kInReady},
            J2K_FIELD(requires_duration));
  const auto parsed = [](const char* caps) { return Mini<GstCaps>(gst_caps_from_string(caps)); };
  add_pad_template(klass, "video", GST_PAD_SINK, parsed(kTrackPictureCaps), GST_PAD_ALWAYS,
                   GST_TYPE_GHOST_PAD);
  add_pad_template(klass, "audio_%u", GST_PAD_SINK, parsed(kTrackSoundCaps), GST_PAD_REQUEST,
                   GST_TYPE_GHOST_PAD);
  GstElementClass* element = GST_ELEMENT_CLASS(klass);
  element->request_new_pad = request_sound_pad;
  element->release_pad = release_sound_pad;
  element->change_state = change_package_sink_state;
}

void init_package_sink(GstBin* bin) {
  PackageSinkType::state_of(bin).pads.insert(kPicturePad);
  add_track_pad(GST_ELEMENT(bin), gst_element_get_pad_template(GST_ELEMENT(bin), "video"), kPicturePad);
}

}  // namespace

bool add_package_sink(GstPlugin* plugin) {
  return PackageSinkType::add_to(
      plugin, GST_TYPE_BIN,
      {"j2kpackagesink", "GstJ2kPackageSink", "DCP and IMF package sink", "Sink/File",
       "Writes JPEG 2000 pictures and PCM sound as a SMPTE DCP or an IMF package"},
      init_package_sink_class, init_package_sink);
}

}  // namespace j2kcuda::gst
