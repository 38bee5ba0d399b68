// What the elements that write track files make of the caps, buffers and times that come to one pad.
#pragma once

#include <atomic>

#include "common/element/properties.h"
#include "formats/package/writing/package_writer.h"

namespace j2kcuda::gst {

// The first has `fields`, which tells the encoder that the fields of an interlaced frame may come apart.
constexpr const char* kTrackPictureCaps = "image/x-jpc, fields={1, 2}; image/x-jpc";
constexpr const char* kTrackSoundCaps =
    "audio/x-raw, format=S24LE, layout=interleaved, rate={48000, 96000}, channels=[1, 16]";

template <class Settings>
void add_writing_properties(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kStandards[] = {
      {static_cast<int>(mxf::Application::kDcp), "SMPTE DCP", "dcp"},
      {static_cast<int>(mxf::Application::kImf), "IMF Application 2E", "imf"},
      {},
  };
  table.add_enum({"standard", "Standard", "What to write", Mutable::kInReady}, J2K_FIELD(application),
                 "GstJ2kPackageStandard", kStandards);
  table.add({"title", "Title", "The title of the work", Mutable::kInReady}, J2K_FIELD(naming.title));
  table.add({"language", "Language", "The spoken language, as a tag such as en or pt-BR", Mutable::kInReady},
            J2K_FIELD(naming.language));
}

// For an element whose state has `settings`, which the object's lock guards.
template <class Type, class Settings>
PropertyTable<Settings>& connect_properties(GObjectClass* klass) {
  static PropertyTable<Settings> table(klass);
  klass->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
    GST_OBJECT_LOCK(self);
    table.set(Type::state_of(self).settings, id, value);
    GST_OBJECT_UNLOCK(self);
  };
  klass->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
    GST_OBJECT_LOCK(self);
    table.get(Type::state_of(self).settings, id, value);
    GST_OBJECT_UNLOCK(self);
  };
  add_writing_properties(table);
  return table;
}

template <class Settings>
Settings copy_under_lock(GstElement* element, const Settings& settings) {
  GST_OBJECT_LOCK(element);
  Settings copy = settings;
  GST_OBJECT_UNLOCK(element);
  return copy;
}

// Times are running times in seconds. The functions may throw.
struct TrackReceiver {
  std::function<void(const mxf::PictureFormat&, double time)> begin_pictures;
  std::function<void(package::CodedFrame)> add_picture;
  std::function<void(const mxf::SoundFormat&, double time)> begin_sound;
  std::function<void(Bytes)> add_sound;
};

// Its methods throw.
class TrackInput {
 public:
  // Timestamps are divided by `speed`.
  explicit TrackInput(TrackReceiver receiver, double speed = 1)
      : receiver_(std::move(receiver)), speed_(speed) {}

  void set_caps(const GstCaps* caps);
  void add(GstBuffer* buffer, const GstSegment& segment);
  void end() const;

  [[nodiscard]] bool has_begun() const { return has_begun_; }
  // The time at which what has come ends.
  [[nodiscard]] double end_time() const { return origin_.value_or(0) + written(); }

 private:
  [[nodiscard]] double written() const;
  double lateness(std::optional<double> time);
  void add_picture(GstBuffer* buffer, std::optional<double> time);
  void add_sound(Bytes samples, std::optional<double> time);

  const TrackReceiver receiver_;
  const double speed_;
  std::optional<mxf::PictureFormat> picture_;
  std::optional<mxf::SoundFormat> sound_;
  bool has_begun_ = false;
  uint64_t frames_ = 0;
  uint64_t sound_bytes_ = 0;
  std::optional<double> origin_;  // When the track starts, by the first buffer that has a time.
  std::optional<package::CodedFrame> left_eye_;
};

// A source that fails sends an end of stream after its error, as if all had come. This tells the two apart.
class PipelineErrors {
 public:
  explicit PipelineErrors(GstElement* element);
  PipelineErrors(const PipelineErrors&) = delete;
  PipelineErrors& operator=(const PipelineErrors&) = delete;
  ~PipelineErrors();

  // Throws if any element has posted an error.
  void check() const;

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  const Flag has_failed_ = std::make_shared<std::atomic<bool>>(false);
  Object<GstBus> bus_;
  gulong handler_ = 0;
};

// Posts what `work` throws as the element's error, unless it is kCancelled. Returns whether it threw nothing.
bool try_writing(GstElement* element, const std::function<void()>& work);

}  // namespace j2kcuda::gst
