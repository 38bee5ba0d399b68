#include "ts/mux_session.h"

#include "common/element/element_type.h"

namespace j2kcuda::gst {
namespace {

constexpr size_t kMostWaitingFrames = 64;
constexpr int64_t kMostWaitingSamples = 4 * ts::kSampleRate;
// A longer stretch with nothing in it is not filled: the clock jumps over it.
constexpr ts::Ticks kLongestFilledGap = 10 * ts::kSecond;

// It is negative before the segment's start.
std::optional<ts::Ticks> running_ticks(const GstSegment& segment, GstClockTime time) {
  guint64 running = 0;
  const int sign = GST_CLOCK_TIME_IS_VALID(time)
                       ? gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, time, &running)
                       : 0;
  return sign != 0 ? std::optional(sign * ticks_of(static_cast<int64_t>(running))) : std::nullopt;
}

}  // namespace

TsMuxSession::TsMuxSession(GstElement* element, GstPad* source, const TsMuxSettings& settings)
    : element_(element), source_(source), settings_(settings) {}

void TsMuxSession::add_sound_pad(GstPad* pad, uint16_t pid) {
  const Lock lock(mutex_);
  sound_[pad].pid = pid;
}

void TsMuxSession::remove_pad(GstPad* pad) {
  Lock lock(mutex_);
  input_of(pad).is_flushing = true;
  has_changed_.notify_all();
  lock.unlock();
  gst_pad_set_active(pad, FALSE);
  lock.lock();
  if (sound_.erase(pad) == 0) video_ = {};
  // No other thread may be left to send what waited for that pad.
  if (video_.has_ended && !is_stopped_) send_what_is_ready(lock);
  has_changed_.notify_all();
}

void TsMuxSession::stop() {
  const Lock lock(mutex_);
  is_stopped_ = true;
  has_changed_.notify_all();
}

TsMuxSession::Input& TsMuxSession::input_of(GstPad* pad) {
  const auto found = sound_.find(pad);
  return found != sound_.end() ? found->second : video_;
}

GstFlowReturn TsMuxSession::report(const Status& status) {
  GST_ELEMENT_ERROR(element_, STREAM, MUX,
                    ("The transport stream cannot be written: %s.", status.message.c_str()), (nullptr));
  return GST_FLOW_ERROR;
}

GstFlowReturn TsMuxSession::chain(GstPad* pad, Mini<GstBuffer> buffer) {
  if (!g_str_equal(GST_PAD_NAME(pad), "video")) return add_sound(pad, buffer.get());
  if (const GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(buffer.get());
      meta && !timecode_) {
    const auto digits = [](guint value) { return static_cast<uint8_t>(value); };
    timecode_ = {digits(meta->tc.hours), digits(meta->tc.minutes), digits(meta->tc.seconds),
                 digits(meta->tc.frames)};
  }
  if (describer_.caps() == nullptr) {
    const bool is_live = live_latency(pad).has_value();
    const Lock lock(mutex_);
    is_live_ = is_live;
  }
  return gatherer_.feed(std::move(buffer));
}

GstFlowReturn TsMuxSession::add_frame(CodedFrame coded) {
  if (leave_out_if_damaged(element_, coded)) {
    timecode_.reset();
    return GST_FLOW_OK;
  }
  const ts::Ticks time =
      running_ticks(video_.segment, GST_BUFFER_PTS(coded.parts[0].get())).value_or(next_frame_time_);
  TsFrame frame;
  const Status status = guarded([&] {
    frame = describe_for_ts(element_, std::move(coded), gatherer_.caps(), describer_, time,
                            std::exchange(timecode_, {}));
  });
  if (!status.ok()) return report(status);
  next_frame_time_ = time + frame.period();
  Lock lock(mutex_);
  frames_.push_back(std::move(frame));
  for (;;) {
    if (is_stopped_ || video_.is_flushing) return GST_FLOW_FLUSHING;
    const GstFlowReturn flow = send_what_is_ready(lock);
    if (flow != GST_FLOW_OK || frames_.size() < kMostWaitingFrames) return flow;
    if (is_stopped_ || video_.is_flushing) return GST_FLOW_FLUSHING;
    if (unstarted_pad() == nullptr) {
      has_changed_.wait(lock);
    } else if (!wait_for_all_to_start(video_, lock)) {
      return GST_FLOW_ERROR;
    }
  }
}

const char* TsMuxSession::unstarted_pad() const {
  if (!video_.has_started) return "video";
  const auto found = std::ranges::find_if(sound_, [](const auto& each) { return !each.second.has_started; });
  return found != sound_.end() ? GST_PAD_NAME(found->first) : nullptr;
}

// A pad behind a decodebin whose source lacks that stream never gets an event, not even the end.
bool TsMuxSession::wait_for_all_to_start(const Input& waiting, Lock& lock) {
  constexpr std::chrono::seconds kPatience(5);
  if (has_changed_.wait_for(lock, kPatience, [&] {
        return is_stopped_ || waiting.is_flushing || flow_ != GST_FLOW_OK || unstarted_pad() == nullptr;
      }))
    return true;
  const std::string reason = concat("nothing feeds the pad ", unstarted_pad(),
                                    video_.has_started ? "; leave it out if the source has no sound" : "");
  flow_ = GST_FLOW_ERROR;
  has_changed_.notify_all();
  lock.unlock();
  report({StatusCode::kBadArgument, reason});
  lock.lock();
  return false;
}

GstFlowReturn TsMuxSession::add_sound(GstPad* pad, GstBuffer* buffer) {
  Lock lock(mutex_);
  SoundInput& input = sound_.at(pad);
  if (input.format.channels == 0) return GST_FLOW_NOT_NEGOTIATED;
  input.has_sound = true;
  const Status status = guarded([&] {
    input.queue.add(input.format, MappedBuffer(buffer).bytes(),
                    running_ticks(input.segment, GST_BUFFER_PTS(buffer)));
  });
  if (!status.ok()) {
    lock.unlock();
    return report(status);
  }
  send_what_is_ready(lock);
  if (input.queue.samples() > kMostWaitingSamples && !video_.has_started) wait_for_all_to_start(input, lock);
  has_changed_.wait(lock, [&] {
    return is_stopped_ || input.is_flushing || input_flow() != GST_FLOW_OK ||
           input.queue.samples() <= kMostWaitingSamples;
  });
  return is_stopped_ || input.is_flushing ? GST_FLOW_FLUSHING : input_flow();
}

bool TsMuxSession::handle_event(GstPad* pad, Mini<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (g_str_equal(GST_PAD_NAME(pad), "video") && has_flag(event.get(), GST_EVENT_TYPE_SERIALIZED))
    gatherer_.note_event(event.get());
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    return handle_flush(pad, std::move(event));
  Lock lock(mutex_);
  Input& input = input_of(pad);
  const auto sound = sound_.find(pad);
  if (!std::exchange(input.has_started, true)) has_changed_.notify_all();
  if (type == GST_EVENT_SEGMENT) {
    gst_event_copy_segment(in_time(std::move(event)).get(), &input.segment);
  } else if (type == GST_EVENT_CAPS && sound != sound_.end()) {
    const GstStructure* caps = gst_caps_get_structure(caps_of(event.get()), 0);
    const std::string format = string_field(caps, "format");
    sound->second.format = {int_field(caps, "channels"), format == "S16LE"   ? 16
                                                         : format == "S20LE" ? 20
                                                                             : 24};
  } else if (type == GST_EVENT_GAP) {
    GstClockTime time = 0;
    GstClockTime duration = 0;
    gst_event_parse_gap(event.get(), &time, &duration);
    const auto end = running_ticks(input.segment, time + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0));
    if (sound == sound_.end()) video_gap_end_ = end;
    if (sound != sound_.end() && end) sound->second.queue.add_gap(*end);
    send_what_is_ready(lock);
  } else if (type == GST_EVENT_EOS) {
    input.has_ended = true;
    const bool is_empty = sound != sound_.end() && !sound->second.has_sound;
    const GstFlowReturn flow = send_what_is_ready(lock);
    if (flow == GST_FLOW_OK && (&input == &video_ || !video_.has_started)) wait_for_all_to_start(input, lock);
    lock.unlock();
    if (is_empty)
      GST_ELEMENT_WARNING(element_, STREAM, MUX, ("No sound has come to the pad %s.", GST_PAD_NAME(pad)),
                          (nullptr));
    if (flow != GST_FLOW_ERROR) report_last_flow(element_, flow);
  }
  return true;
}

// The output is flushed once for all the pads, and then starts anew.
bool TsMuxSession::handle_flush(GstPad* pad, Mini<GstEvent> event) {
  Lock lock(mutex_);
  const auto is_any_flushing = [&] {
    return video_.is_flushing ||
           std::ranges::any_of(sound_, [](const auto& each) { return each.second.is_flushing; });
  };
  Input& input = input_of(pad);
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_START) {
    const bool is_first = !is_any_flushing();
    input.is_flushing = is_in_flush_ = true;
    flow_ = GST_FLOW_FLUSHING;
    has_changed_.notify_all();
    lock.unlock();
    return !is_first || gst_pad_push_event(source_, event.release());
  }
  has_changed_.wait(lock, [&] { return !is_sending_; });
  input = {};
  input.has_started = true;
  if (const auto sound = sound_.find(pad); sound != sound_.end()) {
    sound->second.queue = {};
  } else {
    frames_.clear();
    video_gap_end_.reset();
    next_frame_time_ = 0;
  }
  if (is_any_flushing()) return true;
  sender_.reset();
  position_.reset();
  borders_.clear();
  has_sent_end_ = false;
  lock.unlock();
  const bool is_taken = gst_pad_push_event(source_, event.release());
  lock.lock();
  flow_ = GST_FLOW_OK;
  is_in_flush_ = false;
  return is_taken;
}

GstFlowReturn TsMuxSession::send_what_is_ready(Lock& lock) {
  if (is_sending_ || flow_ != GST_FLOW_OK) return input_flow();
  is_sending_ = true;
  if (!sender_) sender_.emplace(element_, source_, settings_);
  while (flow_ == GST_FLOW_OK) {
    const std::optional<TsSlot> slot = next_slot();
    if (!slot) break;
    has_changed_.notify_all();
    lock.unlock();
    GstFlowReturn flow = GST_FLOW_OK;
    if (const Status status = guarded([&] { flow = sender_->send(*slot); }); !status.ok())
      flow = report(status);
    lock.lock();
    if (flow_ == GST_FLOW_OK) flow_ = flow;
  }
  const bool lacks_frames = video_.has_ended && !format_ && frames_.empty();
  const bool is_over =
      video_.has_ended && std::ranges::all_of(sound_, [](const auto& each) { return each.second.has_ended; });
  if ((is_over || lacks_frames) && flow_ != GST_FLOW_FLUSHING && !std::exchange(has_sent_end_, true)) {
    if (lacks_frames) flow_ = GST_FLOW_ERROR;
    lock.unlock();
    if (lacks_frames) report({StatusCode::kInvalid, "no frame has come to the pad video"});
    gst_pad_push_event(source_, gst_event_new_eos());
    lock.lock();
  }
  is_sending_ = false;
  has_changed_.notify_all();
  return input_flow();
}

std::optional<ts::Ticks> TsMuxSession::first_sound() const {
  std::optional<ts::Ticks> first;
  for (const auto& [pad, input] : sound_) {
    if (const auto start = input.queue.start(); start && (!first || *start < *first)) first = start;
  }
  return first;
}

// Periods without a frame fill the gaps between frames, and carry the sound before the first and after the
// last.
std::optional<TsSlot> TsMuxSession::next_slot() {
  if (frames_.empty() && (!format_ || !position_)) return std::nullopt;
  TsSlot slot{.format = frames_.empty() ? *format_ : frames_.front().format};
  const ts::Ticks period = ts::kSecond * slot.format.seconds / slot.format.frames;
  const std::optional<ts::Ticks> sound_start = first_sound();
  if (frames_.empty()) {
    if (video_.has_ended ? !sound_start : is_live_ || video_gap_end_ < *position_ + period)
      return std::nullopt;
    slot.is_jump = video_.has_ended && *sound_start - *position_ > kLongestFilledGap;
    slot.start = slot.is_jump ? *sound_start : *position_;
  } else {
    const ts::Ticks time = frames_.front().time;
    // A live gap is over by now, so to fill it would only delay the frame.
    const ts::Ticks longest_gap = is_live_ ? period * 5 / 2 : kLongestFilledGap;
    const bool has_earlier_sound = !is_live_ && sound_start && *sound_start < time - period / 100;
    slot.is_jump = position_ && (time < *position_ - period * 3 / 2 ||
                                 (time > *position_ + longest_gap &&
                                  !(has_earlier_sound && *sound_start < *position_ + longest_gap)));
    slot.start = time;
    if (position_ && !slot.is_jump && time - *position_ > period / 2) slot.start = *position_;
    if ((!position_ || slot.is_jump) && has_earlier_sound && time >= position_.value_or(time))
      slot.start -= (time - *sound_start + period - 1) / period * period;
  }
  const bool has_frame = !frames_.empty() && frames_.front().time == slot.start;
  slot.end = has_frame || frames_.empty() ? slot.start + period
                                          : std::min(slot.start + period, frames_.front().time);
  const auto is_ready = [&](const SoundInput& input, ts::Ticks time) {
    return input.has_ended || input.queue.reaches(time) || input.queue.samples() > kMostWaitingSamples;
  };
  const bool waits = !is_live_ || (video_.has_ended && frames_.empty());
  if (waits &&
      !std::ranges::all_of(sound_, [&](const auto& each) { return is_ready(each.second, slot.end); }))
    return std::nullopt;

  if (has_frame) {
    slot.frame = std::move(frames_.front());
    frames_.pop_front();
  }
  const bool starts = !position_ || slot.is_jump;
  if (starts) borders_.clear();
  borders_.push_back(slot.end);
  if (borders_.size() > kMostWaitingFrames) borders_.pop_front();
  for (auto& [pad, input] : sound_) {
    std::vector<SoundPiece>& pieces = slot.sound[input.pid];
    // Live sound from before the pictures is past its time.
    if (starts && is_live_) input.queue.take_before(slot.start);
    for (const ts::Ticks border : borders_) {
      if (is_ready(input, border))
        std::ranges::move(input.queue.take_before(border), std::back_inserter(pieces));
    }
  }
  position_ = slot.end;
  format_ = slot.format;
  return slot;
}

}  // namespace j2kcuda::gst
