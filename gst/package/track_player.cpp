#include "package/track_player.h"

#include "common/element/logging.h"
#include "package/contents.h"

namespace j2kcuda::gst {

TrackPlayer::TrackPlayer(Host host, const package::Package& package, const package::Timeline& timeline,
                         TrackPad pad, Eye eye, std::vector<Mini<GstEvent>> events)
    : host_(std::move(host)),
      composition_(package.composition()),
      timeline_(timeline),
      pad_(std::move(pad)),
      reader_(package, timeline, eye, host_.warn),
      first_events_(std::move(events)) {
  reader_.start(0, 1, false);
  const std::optional<ReadPiece> first = reader_.take(nullptr);
  const bool is_read = first && first->status.ok();
  describe(package.assets().at(timeline.first_file()), is_read ? first->first_part() : nullptr);
}

void TrackPlayer::describe(const package::Asset& asset, GstBuffer* frame) {
  mxf::Track track = asset.track;
  if (track.picture()) track.frame_rate = composition_.rate;
  pad_.describe(track, frame);
  described_ = frame != nullptr ? &asset : nullptr;
}

void TrackPlayer::give(const Order& order) {
  order_ = order;
  position_ = order.from;
  activity_ = Activity::kPlaying;
  gst_pad_start_task(pad(), [](gpointer self) { static_cast<TrackPlayer*>(self)->step(); }, this, nullptr);
}

void TrackPlayer::play(const Seek& seek) {
  const std::lock_guard lock(mutex_);
  seek_ = seek;
  give({seek, seek.segment.position});
}

void TrackPlayer::join_at(GstClockTime time) {
  const std::lock_guard lock(mutex_);
  if (activity_ == Activity::kUnlinked) give({seek_, time});
}

void TrackPlayer::skip_to_end() {
  const std::lock_guard lock(mutex_);
  if (activity_ == Activity::kUnlinked)
    give({seek_, seek_.last_time(time_of_frame(composition_.frames, composition_.rate)), Order::kSkipToEnd});
}

void TrackPlayer::end_early() {
  const std::lock_guard lock(mutex_);
  give({seek_, position_, Order::kEndStream});
}

void TrackPlayer::halt() {
  {
    const std::lock_guard lock(mutex_);
    order_.reset();
    activity_ = Activity::kHalted;
  }
  gst_pad_pause_task(pad());
}

// A picture that is showing at the segment's start is in it, and sound starts at the nearest sample.
void TrackPlayer::begin(const Order& order) {
  const GstSegment& segment = order.seek.segment;
  const mxf::Rational rate = timeline_.rate();
  is_backward_ = order.seek.is_backward();
  const GstClockTime from = is_backward_ ? segment.start : order.from;
  const GstClockTime to = is_backward_ ? order.from : segment.stop;
  if (pad_.track().sound()) {
    reader_.start(frame_near(from, rate), frame_near(to, rate), is_backward_);
  } else {
    reader_.start(frame_at(from, rate), to > from ? frame_at(to - 1, rate) + 1 : 0, is_backward_);
  }
  pad_.begin_segment(order.seek);
  for (Mini<GstEvent>& event : std::exchange(first_events_, {})) pad_.send(event.release());
}

void TrackPlayer::step() {
  std::unique_lock lock(mutex_);
  const std::optional<Order> order = std::exchange(order_, std::nullopt);
  lock.unlock();
  const auto task = order ? order->task : Order::kPlay;
  if (order && task == Order::kPlay) begin(*order);
  if (gst_pad_check_reconfigure(pad()) && pad_.track().picture()) {
    pad_.find_allocator();
    J2K_DEBUG(host_.element, "pictures are read into ",
              pad_.allocator() ? "the memory that downstream offers" : "ordinary memory");
  }
  GstFlowReturn flow = GST_PAD_IS_FLUSHING(pad()) ? GST_FLOW_FLUSHING : GST_FLOW_EOS;
  if (flow == GST_FLOW_EOS && task == Order::kPlay) {
    if (std::optional<ReadPiece> read = reader_.take(pad_.allocator())) flow = push(std::move(*read));
  }
  switch (flow) {
    case GST_FLOW_OK: return;
    case GST_FLOW_FLUSHING: return rest(Activity::kHalted);
    case GST_FLOW_NOT_LINKED: return rest(Activity::kUnlinked);
    case GST_FLOW_EOS:
      task == Order::kEndStream ? pad_.send(gst_event_new_eos())
                                : pad_.end_segment(time_of_frame(composition_.frames, composition_.rate));
      return rest(Activity::kEnded);
    default:
      if (flow != GST_FLOW_CUSTOM_ERROR) GST_ELEMENT_FLOW_ERROR(host_.element, flow);
      pad_.send(gst_event_new_eos());
      return rest(Activity::kHalted);
  }
}

// Not if there is a new order, or if the pad has been linked meanwhile.
void TrackPlayer::rest(Activity activity) {
  std::unique_lock lock(mutex_);
  if (order_) return;
  if (activity == Activity::kUnlinked && gst_pad_needs_reconfigure(pad())) return;
  gst_pad_pause_task(pad());
  activity_ = activity;
  lock.unlock();
  host_.note_rest();
}

// The custom error has been posted already.
GstFlowReturn TrackPlayer::push(ReadPiece read) {
  const package::Piece& piece = read.piece;
  position_ = time_of_frame(is_backward_ ? piece.start : piece.end(), timeline_.rate());
  if (!read.status.ok()) {
    const std::string file = read.asset->path.filename().string();
    if (read.status.code != StatusCode::kDamaged) {
      host_.fail({read.status.code, concat(file, ": ", read.status.message)});
      return GST_FLOW_CUSTOM_ERROR;
    }
    host_.warn(concat(file, ": frame ", piece.frame, ", at ",
                      time_text(time_of_frame(piece.start, timeline_.rate())), ", is left out, since ",
                      read.status.message));
    read.parts = {};
  }
  GstBuffer* const frame = read.first_part();
  if (frame != nullptr && read.asset != described_) {
    J2K_DEBUG(host_.element, GST_PAD_NAME(pad()), " goes on with frame ", piece.frame, " of ",
              read.asset->path.string());
    describe(*read.asset, frame);
  }
  J2K_LOG(host_.element, GST_PAD_NAME(pad()), " gives ", piece.length, " from ", piece.start);
  if (pad_.track().sound()) return push_sound(std::move(read));
  if (frame == nullptr) {
    pad_.skip_pictures(piece.start, piece.length);
    return gst_pad_is_linked(pad()) ? GST_FLOW_OK : GST_FLOW_NOT_LINKED;
  }
  const std::optional<GstVideoTimeCode> timecode = timecode_of(composition_, piece.start);
  return pad_.push_picture(piece.start, std::move(read.parts), timecode ? &*timecode : nullptr);
}

GstFlowReturn TrackPlayer::push_sound(ReadPiece read) {
  const package::Piece& piece = read.piece;
  Mini<GstBuffer>& bytes = read.parts[0];
  const uint64_t block = pad_.track().sound()->block_bytes();
  const uint64_t stored = bytes ? gst_buffer_get_size(bytes.get()) / block : 0;
  if (stored <= piece.skipped) return pad_.push_sound(piece.start, piece.length, nullptr);
  // Where a frame is no whole number of samples long, writers differ in how they round.
  const uint64_t samples =
      piece.takes_rest ? stored - piece.skipped : std::min(stored - piece.skipped, piece.length);
  if (samples + 1 < piece.length || samples > piece.length + 1) {
    host_.warn(concat(read.asset->path.filename().string(), ": frame ", piece.frame, " has ", stored,
                      " samples, which does not fit its rate"));
  }
  gst_buffer_resize(bytes.get(), static_cast<gssize>(piece.skipped * block),
                    static_cast<gssize>(samples * block));
  return pad_.push_sound(piece.start, samples, std::move(bytes));
}

}  // namespace j2kcuda::gst
