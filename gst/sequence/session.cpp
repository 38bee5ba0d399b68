#include "sequence/session.h"

#include "common/element/element_type.h"
#include "common/element/reporting.h"
#include "common/element/sequence_meta.h"
#include "common/framing/container_labels.h"
#include "formats/j2k/framing.h"

namespace j2kcuda::gst {
namespace {

// Null if it is no JPEG 2000.
const char* media_type_of(GstBuffer* file) {
  std::array<uint8_t, kSignatureBytes> head{};
  switch (sniff_frame_start({head.data(), gst_buffer_extract(file, 0, head.data(), head.size())})) {
    case FrameStart::kCodestream: return "image/x-jpc";
    case FrameStart::kCodestreamBox: return "image/x-j2c";
    case FrameStart::kFile: return "image/jp2";
    default: return nullptr;
  }
}

void remove_open_fields(GstStructure* caps) {
  for (int field = gst_structure_n_fields(caps) - 1; field >= 0; --field) {
    const std::string name = gst_structure_nth_field_name(caps, field);
    if (!gst_value_is_fixed(gst_structure_get_value(caps, name.c_str())))
      gst_structure_remove_field(caps, name.c_str());
  }
}

}  // namespace

SequenceSession::SequenceSession(GstBaseSrc* source, const SequenceSettings& settings)
    : source_(source),
      settings_(settings),
      rate_(settings.rate()),
      sequence_(settings.location, settings.numbers) {
  J2K_DEBUG(source_, sequence_.size(), " files, from ", sequence_.name(0), " to ",
            sequence_.name(sequence_.size() - 1));
  read_into(nullptr);
}

// A picture that is showing at the segment's start is in it.
void SequenceSession::begin(GstSegment& segment) {
  const GstClockTime one_pass = time_of_frame(sequence_.size(), rate_);
  const bool is_backward = segment.rate < 0;
  segment.duration = settings_.loops ? GST_CLOCK_TIME_NONE : one_pass;
  if (is_backward && !GST_CLOCK_TIME_IS_VALID(segment.stop))
    segment.position = segment.stop = std::max(one_pass, segment.start);
  segment.time = segment.start;
  const GstClockTime from = is_backward ? segment.start : segment.position;
  const GstClockTime to = std::min(is_backward ? segment.position : segment.stop, segment.duration);
  reader_.start(frame_at(from, rate_), to > from ? frame_at(to - 1, rate_) + 1 : 0, is_backward);
  reported_.clear();
  unread_in_a_row_ = 0;
}

// A caps filter may add what the files cannot say, such as a colorimetry. What it leaves open is not made up.
bool SequenceSession::negotiate() {
  if (!format_) return true;
  const Mini<GstCaps> ours(gst_caps_new_full(gst_structure_copy(format_.get()), nullptr));
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(GST_BASE_SRC_PAD(source_), nullptr));
  Mini<GstCaps> caps(gst_caps_intersect_full(ours.get(), downstream.get(), GST_CAPS_INTERSECT_FIRST));
  if (!gst_caps_is_empty(caps.get())) {
    caps.reset(gst_caps_make_writable(gst_caps_truncate(caps.release())));
    remove_open_fields(gst_caps_get_structure(caps.get(), 0));
    J2K_DEBUG(source_, "output: ", caps_text(caps.get()));
    if (gst_pad_peer_query_accept_caps(GST_BASE_SRC_PAD(source_), caps.get()))
      return gst_base_src_set_caps(source_, caps.get());
  }
  if (flow_without_caps(GST_BASE_SRC_PAD(source_)) != GST_FLOW_FLUSHING) {
    GST_ELEMENT_ERROR(
        source_, CORE, NEGOTIATION,
        ("Downstream does not accept %s. The frame rate is that of the framerate property, and a "
         "muxer needs j2kframeparse in front of it.",
         caps_text(ours.get()).c_str()),
        (nullptr));
  }
  return false;
}

// The streaming thread limits the rate of small frames, so the readers do all that they can.
void SequenceSession::read_into(std::shared_ptr<GstAllocator> allocator) {
  reader_.set_load([this, allocator = std::move(allocator)](const ByteSource& file, uint64_t index,
                                                            const std::string& name) {
    Mini<GstBuffer> buffer = buffers_.read_in_pieces(file, allocator.get());
    if (media_type_of(buffer.get()) == nullptr) fail(StatusCode::kInvalid, "it is no JPEG 2000 picture");
    GST_BUFFER_OFFSET(buffer.get()) = index;
    GST_BUFFER_OFFSET_END(buffer.get()) = index + 1;
    SequenceMeta{index, name}.attach_to(buffer.get());
    return buffer;
  });
}

GstFlowReturn SequenceSession::create(GstBuffer** buffer) {
  std::optional<Reader::Item> item;
  while ((item = reader_.take()) && !item->status.ok()) {
    if (!leave_out(*item)) return GST_FLOW_ERROR;
    if (GST_PAD_IS_FLUSHING(GST_BASE_SRC_PAD(source_))) return GST_FLOW_FLUSHING;
  }
  if (!item) return GST_FLOW_EOS;
  GstBuffer* frame = item->contents.get();
  if (!describe(frame)) return flow_without_caps(GST_BASE_SRC_PAD(source_));
  GST_BUFFER_PTS(frame) = GST_BUFFER_DTS(frame) = time_of_frame(item->frame, rate_);
  GST_BUFFER_DURATION(frame) = time_of_frame(item->frame + 1, rate_) - GST_BUFFER_PTS(frame);
  if (std::exchange(unread_in_a_row_, 0) > 0) GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_DISCONT);
  J2K_LOG(source_, "frame at ", time_text(GST_BUFFER_PTS(frame)), " is ", sequence_.name(item->files.begin));
  *buffer = item->contents.release();
  return GST_FLOW_OK;
}

// Returns false after an error.
bool SequenceSession::leave_out(const Reader::Item& item) {
  const std::string text = take_string(
      g_utf8_make_valid(concat(sequence_.name(item.files.begin), ": ", item.status.message).c_str(), -1));
  unread_in_a_row_ += item.files.size();
  if (lacks_resources(item.status)) {
    GST_ELEMENT_ERROR(source_, RESOURCE, FAILED, ("%s", text.c_str()), (nullptr));
    return false;
  }
  if (reported_.insert(item.files.begin).second) {
    GST_ELEMENT_WARNING_WITH_DETAILS(
        source_, RESOURCE, READ, ("%s. The other files keep their places.", text.c_str()), (nullptr),
        ("index", G_TYPE_UINT64, item.files.begin, "count", G_TYPE_UINT64, item.files.size(), nullptr));
  }
  if (unread_in_a_row_ < sequence_.size()) return true;
  GST_ELEMENT_ERROR(source_, RESOURCE, READ, ("No file can be read. %s", text.c_str()), (nullptr));
  return false;
}

bool SequenceSession::describe(GstBuffer* frame) {
  const char* media_type = media_type_of(frame);
  if (format_ && gst_structure_has_name(format_.get(), media_type)) return true;
  format_.reset(gst_structure_new(media_type, "alignment", G_TYPE_STRING, "frame", "framerate",
                                  GST_TYPE_FRACTION, settings_.framerate.first, settings_.framerate.second,
                                  nullptr));
  recognise_fields(frame, format_.get());
  return gst_base_src_negotiate(source_);
}

}  // namespace j2kcuda::gst
