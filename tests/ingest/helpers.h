// What the ingest tests share.
#pragma once

#include "elements/pipeline.h"
#include "ingest/mxf_writer.h"
#include "runtime/error.h"

#define NEED_FFMPEG()                                                                      \
  J2K_NEED("ffmpeg", j2kcuda::test::run_program({"ffprobe", "-version"}).exit_status == 0, \
           "ffprobe is not on the path")

#define NEED_OPENJPEG_ELEMENTS()                                                           \
  J2K_NEED("openjpeg-elements",                                                            \
           gst_registry_check_feature_version(gst_registry_get(), "openjpegdec", 1, 0, 0), \
           "GStreamer's openjpeg plugin is not installed")

namespace j2kcuda::test {

// The values of those entries of the first picture stream, with commas between them.
inline std::string ffprobe(const std::string& path, const std::string& entries) {
  const std::string text = run_program({"ffprobe", "-v", "quiet", "-count_packets", "-select_streams", "v:0",
                                        "-show_entries", "stream=" + entries, "-of", "csv=p=0", path})
                               .output;
  return text.substr(0, text.find_last_not_of(",\n") + 1);
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const Blob& bytes, const std::string& name = "track.mxf") : path_(folder_ / name) {
    write_file(path_, bytes);
  }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string source() const { return "filesrc location=" + path_; }

 private:
  TemporaryFolder folder_;
  std::string path_;
};

inline GstBuffer* buffer_of(const Mini<GstSample>& sample) {
  if (!sample) throw std::runtime_error("no frame came out");
  return gst_sample_get_buffer(sample.get());
}
inline GstCaps* caps_of(const Mini<GstSample>& sample) {
  if (!sample) throw std::runtime_error("no frame came out");
  return gst_sample_get_caps(sample.get());
}

inline std::vector<Mini<GstSample>> pull_to_end(Pipeline& pipeline) {
  std::vector<Mini<GstSample>> samples;
  while (Mini<GstSample> sample = pipeline.pull()) samples.push_back(std::move(sample));
  return samples;
}

inline std::vector<std::string> warnings_of(const Pipeline& pipeline) {
  return take_messages(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_WARNING);
}

// Plays it into a fakesink, after a seek if one is given. Empty if it reaches its end.
inline std::string first_error(const std::string& description, std::optional<GstClockTime> seek = {}) {
  const Object<GstElement> pipeline(gst_parse_launch((description + " ! fakesink").c_str(), nullptr));
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  GstBus* bus = GST_ELEMENT_BUS(pipeline.get());
  const auto wait_for = [bus](int type) {
    return Mini<GstMessage>(gst_bus_timed_pop_filtered(
        bus, 20 * GST_SECOND, static_cast<GstMessageType>(type | GST_MESSAGE_ERROR)));
  };
  Mini<GstMessage> message = wait_for(GST_MESSAGE_ASYNC_DONE);
  if (message && GST_MESSAGE_TYPE(message.get()) != GST_MESSAGE_ERROR) {
    if (seek) gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, *seek);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    message = wait_for(GST_MESSAGE_EOS);
  }
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  if (!message) return "it hangs";
  return GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS ? "" : message_text(message.get());
}

// Every other row of each plane.
inline Image field_of(const Image& frame, int first_row) {
  Image field;
  for (const Plane& plane : frame) {
    Plane& rows =
        field.emplace_back(make_plane(plane.width, (plane.height + 1 - first_row) / 2, plane.depth));
    for (int y = 0; y < rows.height; ++y) {
      for (int x = 0; x < rows.width; ++x) rows.at(x, y) = plane.at(x, 2 * y + first_row);
    }
  }
  return field;
}

// A picture, and the lossless codestreams of its fields.
struct InterlacedSample {
  explicit InterlacedSample(const Canvas& canvas, uint32_t seed = 1)
      : image(make_image(canvas, Content::kNoise, seed)), top(code(canvas, 0)), bottom(code(canvas, 1)) {}

  Image image;
  Blob top;
  Blob bottom;

 private:
  [[nodiscard]] Blob code(Canvas canvas, int first_row) const {
    const Image field = field_of(image, first_row);
    canvas.area.y1 = field[0].height;
    return encode(canvas, field);
  }
};

}  // namespace j2kcuda::test
