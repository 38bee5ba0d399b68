// j2kpackagesrc from PAUSED on: an open package, and a player for each of its tracks.
#pragma once

#include <list>

#include "package/track_player.h"

namespace j2kcuda::gst {

struct PackageSettings : TrackSettings {
  std::string location;
  std::string cpl;
  std::string base_packages;
};

class PackageSession {
 public:
  // Null if the package cannot be played, which it has then posted as an error.
  static std::shared_ptr<PackageSession> open(GstElement* element, const PackageSettings& settings,
                                              const MakePad& make_pad);

  explicit PackageSession(GstElement* element) : element_(element) {}

  // Adds the pads, and plays.
  void start();
  // The pads must have been deactivated.
  void remove_pads();

  // For any thread.
  bool seek(GstEvent* event);
  bool answer(GstQuery* query);
  void note_link(GstPad* pad);
  void end_early();

 private:
  void add_player(const package::Timeline& timeline, GstPad* pad, const PackageSettings& settings,
                  guint group);
  void warn(const std::string& text);
  void post_error(GQuark domain, int code, const std::string& cause);
  void note_rest();
  [[nodiscard]] GstClockTime position() const;

  GstElement* const element_;
  std::optional<package::Package> package_;
  Timing timing_;

  std::mutex warning_mutex_;
  std::string last_warning_;

  std::recursive_mutex seek_mutex_;  // A message's handler may seek.
  std::mutex mutex_;
  Seek seek_ = Seek::through_all();
  bool has_reported_rest_ = false;
  bool is_playing_ = false;  // From when all pads are there, until they go.

  std::list<TrackPlayer> players_;
};

}  // namespace j2kcuda::gst
