// Runs a pipeline and pushes arrays into it.
#include <gst/app/gstappsink.h>
#include <gst/app/gstappsrc.h>
#include <j2kcuda/handoff.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "handoff/array_frame.h"
#include "handoff/consumer_stream.h"
#include "handoff/errors.h"
#include "handoff/running_pipeline.h"

using namespace j2kcuda;
using namespace j2kcuda::gst;

struct J2kCudaWriter {
  J2kCudaWriter() = default;
  J2kCudaWriter(const J2kCudaWriter&) = delete;
  J2kCudaWriter& operator=(const J2kCudaWriter&) = delete;
  ~J2kCudaWriter() { pipeline.stop(); }

  // A frame in the source's queue.
  struct Queued {
    std::shared_ptr<void> fence;
    GstVideoInfo info;
  };

  RunningPipeline pipeline;
  Object<GstElement> source;
  bool is_ending = false;
  // Times count from the last that the caller gave, so that rounding does not add up.
  GstClockTime counted_from = 0;
  uint64_t counted_frames = 0;
  GstVideoInfo last_info{};

  std::mutex mutex;
  std::condition_variable has_room;
  std::deque<Queued> queue;

  // For the streaming thread.
  std::optional<bool> reads_video_meta;
};

namespace {

constexpr size_t kMostQueued = 4;

bool downstream_reads_video_meta(GstPad* pad) {
  const Mini<GstCaps> caps(gst_pad_get_current_caps(pad));
  const Mini<GstQuery> query(gst_query_new_allocation(caps.get(), FALSE));
  return gst_pad_peer_query(pad, query.get()) &&
         gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr);
}

// The streaming thread waits for the work that writes a frame, so that the caller need not.
GstPadProbeReturn on_frame(GstPad* pad, GstPadProbeInfo* probe, gpointer data) {
  auto& writer = *static_cast<J2kCudaWriter*>(data);
  std::unique_lock lock(writer.mutex);
  J2kCudaWriter::Queued frame = std::move(writer.queue.front());
  writer.queue.pop_front();
  lock.unlock();
  writer.has_room.notify_one();
  frame.fence.reset();

  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(probe);
  if (has_default_layout(buffer, frame.info)) return GST_PAD_PROBE_OK;
  if (!writer.reads_video_meta) writer.reads_video_meta = downstream_reads_video_meta(pad);
  if (*writer.reads_video_meta) return GST_PAD_PROBE_OK;
  Mini<GstBuffer> copy = with_default_layout(buffer, frame.info);
  if (!copy) {
    gst_element_message_full(writer.source.get(), GST_MESSAGE_ERROR, GST_RESOURCE_ERROR,
                             GST_RESOURCE_ERROR_FAILED, g_strdup("A frame cannot be copied for downstream."),
                             nullptr, __FILE__, __func__, __LINE__);
    return GST_PAD_PROBE_DROP;
  }
  gst_buffer_unref(buffer);
  probe->data = copy.release();
  return GST_PAD_PROBE_OK;
}

GstClockTime time_of_frame(const J2kCudaWriter& writer, uint64_t number) {
  const GstVideoInfo& info = writer.last_info;
  if (info.fps_n == 0) return writer.counted_from;
  return writer.counted_from + gst_util_uint64_scale(number, GST_SECOND * info.fps_d, info.fps_n);
}

void set_times(J2kCudaWriter& writer, const ArrayFrame& frame, GstClockTime pts) {
  const bool has_new_rate =
      frame.info.fps_n != writer.last_info.fps_n || frame.info.fps_d != writer.last_info.fps_d;
  if (GST_CLOCK_TIME_IS_VALID(pts) || has_new_rate) {
    writer.counted_from = GST_CLOCK_TIME_IS_VALID(pts) ? pts : time_of_frame(writer, writer.counted_frames);
    writer.counted_frames = 0;
  }
  writer.last_info = frame.info;
  GstBuffer* buffer = frame.buffer.get();
  GST_BUFFER_PTS(buffer) = time_of_frame(writer, writer.counted_frames++);
  if (frame.info.fps_n > 0)
    GST_BUFFER_DURATION(buffer) = time_of_frame(writer, writer.counted_frames) - GST_BUFFER_PTS(buffer);
}

}  // namespace

J2kCudaWriter* j2kcuda_writer_open(const char* description, GError** error) {
  auto writer = std::make_unique<J2kCudaWriter>();
  RunningPipeline& pipeline = writer->pipeline;
  // The source's properties are ours to set, so one that the description starts with is taken for it.
  std::string text = description;
  text.erase(0, text.find_first_not_of(" \t\n"));
  if (text.starts_with("appsrc")) text.erase(0, text.find('!') + 1);
  if (!pipeline.parse(("appsrc name=j2kcuda-writer format=time max-bytes=0 ! " + text).c_str(), error))
    return nullptr;
  // Either would never reach its end.
  if (!GST_OBJECT_FLAG_IS_SET(pipeline.bin(), GST_ELEMENT_FLAG_SINK) ||
      pipeline.find_element([](GstElement* element) { return GST_IS_APP_SINK(element); })) {
    g_set_error_literal(error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK,
                        "the pipeline must end in a sink, such as filesink, other than appsink");
    return nullptr;
  }
  writer->source.reset(gst_bin_get_by_name(pipeline.bin(), "j2kcuda-writer"));
  const Object<GstPad> pad(gst_element_get_static_pad(writer->source.get(), "src"));
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, on_frame, writer.get(), nullptr);
  return pipeline.start(error) ? writer.release() : nullptr;
}

J2kCudaWriteResult j2kcuda_writer_wait(J2kCudaWriter* writer, GstClockTime timeout, GError** error) {
  for (;;) {
    if (writer->pipeline.read_bus(error)) return J2KCUDA_WRITE_WARNING;
    if (writer->pipeline.has_failed(error)) return J2KCUDA_WRITE_ERROR;
    if (writer->pipeline.has_ended()) return J2KCUDA_WRITE_END;
    const GstClockTime wait = std::min(timeout, kBusInterval);
    std::unique_lock lock(writer->mutex);
    if (writer->has_room.wait_for(lock, std::chrono::nanoseconds(wait),
                                  [&] { return !writer->is_ending && writer->queue.size() < kMostQueued; }))
      return J2KCUDA_WRITE_READY;
    if (timeout == 0) return J2KCUDA_WRITE_NOTHING_YET;
    timeout -= wait;
  }
}

gboolean j2kcuda_writer_push(J2kCudaWriter* writer, const J2kCudaArray* arrays, guint count, const char* caps,
                             GstClockTime pts, void* stream, GError** error) {
  std::vector<LentArray> lent;
  for (const J2kCudaArray& array : std::span(arrays, count)) {
    lent.push_back({array.tensor, {array.owner, [release = array.release](void* owner) {
                                     if (release != nullptr) release(owner);
                                   }}});
  }
  return succeeds(error, [&] {
    if (writer->is_ending) fail(StatusCode::kBadArgument, "the stream has been ended");
    ArrayFrame frame(lent, caps);
    set_times(*writer, frame, pts);
    J2kCudaWriter::Queued queued{ConsumerStream(frame.place, stream).fence(), frame.info};
    GstAppSrc* source = GST_APP_SRC(writer->source.get());
    if (const Mini<GstCaps> last(gst_app_src_get_caps(source));
        !last || !gst_caps_is_equal(last.get(), frame.caps.get()))
      gst_app_src_set_caps(source, frame.caps.get());
    {
      const std::lock_guard lock(writer->mutex);
      writer->queue.push_back(std::move(queued));
    }
    // If it is refused the pipeline has stopped, and its bus says why.
    gst_app_src_push_buffer(source, frame.buffer.release());
  });
}

void j2kcuda_writer_end(J2kCudaWriter* writer) {
  writer->is_ending = true;
  gst_app_src_end_of_stream(GST_APP_SRC(writer->source.get()));
}

void j2kcuda_writer_close(J2kCudaWriter* writer) { delete writer; }
