// Plays one timeline of a package on one pad. Each has a thread of its own, so that none waits for another.
#pragma once

#include <mutex>

#include "package/read_ahead.h"

namespace j2kcuda::gst {

class TrackPlayer {
 public:
  enum class Activity { kPlaying, kUnlinked, kEnded, kHalted };

  // What it needs of its session. These are called on its thread, with no lock held.
  struct Host {
    GstElement* element;
    mxf::Warn warn;
    std::function<void(const Status&)> fail;
    std::function<void()> note_rest;  // It has stopped playing.
  };

  // Describes the pad by the first frame. `events` follow the first segment.
  TrackPlayer(Host host, const package::Package& package, const package::Timeline& timeline, TrackPad pad,
              Eye eye, std::vector<Mini<GstEvent>> events);

  // The rest is for any thread.

  [[nodiscard]] GstPad* pad() const { return pad_.get(); }
  [[nodiscard]] Activity activity() const { return activity_; }
  [[nodiscard]] GstClockTime position() const { return position_; }

  // Its thread takes this up after the piece at hand.
  void play(const Seek& seek);
  // If it rests since it was not linked, it goes on from that time.
  void join_at(GstClockTime time);
  // If it rests since it was not linked, it ends its segment.
  void skip_to_end();
  void end_early();
  // Waits for its thread, which a flush must have woken.
  void halt();

 private:
  struct Order {
    Seek seek;
    GstClockTime from;
    enum { kPlay, kSkipToEnd, kEndStream } task = kPlay;
  };

  void give(const Order& order);
  void step();
  void begin(const Order& order);
  GstFlowReturn push(ReadPiece read);
  GstFlowReturn push_sound(ReadPiece read);
  void describe(const package::Asset& asset, GstBuffer* frame);
  void rest(Activity activity);

  const Host host_;
  const package::Composition& composition_;
  const package::Timeline& timeline_;
  TrackPad pad_;
  ReadAhead reader_;
  std::vector<Mini<GstEvent>> first_events_;
  const package::Asset* described_ = nullptr;
  bool is_backward_ = false;
  std::atomic<GstClockTime> position_ = 0;
  std::atomic<Activity> activity_ = Activity::kHalted;

  std::mutex mutex_;
  Seek seek_;
  std::optional<Order> order_;
};

}  // namespace j2kcuda::gst
