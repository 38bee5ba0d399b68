#include "package/session.h"

#include "common/element/logging.h"
#include "package/contents.h"

namespace j2kcuda::gst {
namespace {

// Between colons or commas, unless all of it names a folder.
std::vector<std::filesystem::path> split_folders(const std::string& list) {
  if (std::error_code ignored; std::filesystem::is_directory(list, ignored)) return {list};
  std::vector<std::filesystem::path> folders;
  const std::unique_ptr<gchar*, Releaser<g_strfreev>> names(g_strsplit_set(list.c_str(), ":,", -1));
  for (gchar** name = names.get(); *name != nullptr; ++name) {
    if (**name != 0) folders.emplace_back(*name);
  }
  return folders;
}

// A file's name may be in any encoding.
std::string valid_text(const std::string& text) { return take_string(g_utf8_make_valid(text.c_str(), -1)); }

}  // namespace

std::shared_ptr<PackageSession> PackageSession::open(GstElement* element, const PackageSettings& settings,
                                                     const MakePad& make_pad) {
  auto session = std::make_shared<PackageSession>(element);
  std::optional<package::Package>& package = session->package_;
  int code = GST_STREAM_ERROR_DEMUX;
  const Status status = guarded([&] {
    const package::Delivery delivery(
        {settings.location, settings.cpl, split_folders(settings.base_packages)});
    package.emplace(delivery.assets(), delivery.only_composition(),
                    std::bind_front(&PackageSession::warn, session.get()));
    code = GST_STREAM_ERROR_DECRYPT;
    package->unlock(settings.keys);
  });
  if (!status.ok()) {
    std::error_code ignored;
    std::filesystem::exists(settings.location, ignored)
        ? session->post_error(GST_STREAM_ERROR, code, status.message)
        : session->post_error(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, status.message);
    return nullptr;
  }
  const package::Composition& composition = package->composition();
  J2K_DEBUG(element, "playing ", package::uuid_text(composition.id), ", with ", composition.frames,
            " frames from ", package->assets().size(), " files");
  for (const std::string& kind : composition.unplayed)
    session->warn(concat("it has ", kind, ", which will not be rendered"));
  session->timing_ = {composition.rate, composition.frames};
  session->seek_.segment.duration = time_of_frame(composition.frames, composition.rate);
  const guint group = gst_util_group_id_next();
  if (const std::optional<package::Timeline>& pictures = package->pictures())
    session->add_player(*pictures, make_pad("video", "video"), settings, group);
  for (size_t i = 0; i < package->sounds().size(); ++i)
    session->add_player(package->sounds()[i], make_pad("audio_%u", concat("audio_", i)), settings, group);
  return session;
}

void PackageSession::add_player(const package::Timeline& timeline, GstPad* pad,
                                const PackageSettings& settings, guint group) {
  const package::Composition& composition = package_->composition();
  std::vector<Mini<GstEvent>> events;
  events.emplace_back(gst_event_new_tag(make_tags(composition).release()));
  events.emplace_back(gst_event_new_toc(make_contents(composition).get(), FALSE));
  const std::string id = concat(package::uuid_text(composition.id), "/", GST_PAD_NAME(pad));
  players_.emplace_back(
      TrackPlayer::Host{element_, std::bind_front(&PackageSession::warn, this),
                        [this](const Status& status) {
                          post_error(GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX, status.message);
                        },
                        [this] { note_rest(); }},
      *package_, timeline, TrackPad(element_, pad, settings, id, group), settings.eye, std::move(events));
}

void PackageSession::start() {
  for (const TrackPlayer& player : players_) gst_element_add_pad(element_, player.pad());
  gst_element_no_more_pads(element_);
  const std::scoped_lock lock(seek_mutex_, mutex_);
  is_playing_ = true;
  for (TrackPlayer& player : players_) player.play(seek_);
}

void PackageSession::remove_pads() {
  {
    const std::scoped_lock lock(seek_mutex_, mutex_);
    is_playing_ = false;
  }
  for (const TrackPlayer& player : players_) {
    gst_pad_set_active(player.pad(), FALSE);
    gst_pad_stop_task(player.pad());
    gst_element_remove_pad(element_, player.pad());
  }
}

// The reader repeats itself whenever a file is opened or sought in.
void PackageSession::warn(const std::string& text) {
  if (const std::lock_guard lock(warning_mutex_); std::exchange(last_warning_, text) == text) return;
  GST_ELEMENT_WARNING(element_, STREAM, DEMUX, ("In the package: %s.", valid_text(text).c_str()), (nullptr));
}

void PackageSession::post_error(GQuark domain, int code, const std::string& cause) {
  gst_element_message_full(element_, GST_MESSAGE_ERROR, domain, code,
                           g_strdup_printf("The package cannot be played: %s.", valid_text(cause).c_str()),
                           nullptr, __FILE__, __func__, __LINE__);
}

// When the last player rests, either a segment is done or no pad was linked. decodebin3 waits for the end
// even of the streams that it does not take.
void PackageSession::note_rest() {
  using enum TrackPlayer::Activity;
  const auto count = [this](TrackPlayer::Activity activity) {
    return std::ranges::count(players_, activity, &TrackPlayer::activity);
  };
  std::unique_lock lock(mutex_);
  const ptrdiff_t ended = count(kEnded);
  const ptrdiff_t unlinked = count(kUnlinked);
  if (!is_playing_ || ended + unlinked < std::ssize(players_)) return;
  if (ended > 0 && unlinked > 0) {
    for (TrackPlayer& player : players_) player.skip_to_end();
    return;
  }
  if (std::exchange(has_reported_rest_, true)) return;
  const Seek seek = seek_;
  lock.unlock();
  if (unlinked > 0) {
    GST_ELEMENT_FLOW_ERROR(element_, GST_FLOW_NOT_LINKED);
  } else {
    seek.post_done(element_, seek.segment.duration);
  }
}

// That of the first track that is being taken.
GstClockTime PackageSession::position() const {
  const auto leader = std::ranges::find_if(players_, [](const TrackPlayer& player) {
    return player.activity() != TrackPlayer::Activity::kUnlinked;
  });
  return (leader != players_.end() ? *leader : players_.front()).position();
}

bool PackageSession::seek(GstEvent* event) {
  const std::lock_guard one_at_a_time(seek_mutex_);
  std::unique_lock lock(mutex_);
  // Each sink sends the pipeline's one seek.
  if (gst_event_get_seqnum(event) == seek_.seqnum) return true;
  const std::optional<Seek> seek = timing_.plan(event, seek_, position());
  if (!seek) return false;
  const bool flushes = seek->flushes && is_playing_;
  lock.unlock();
  J2K_DEBUG(element_, "seeking to ", time_text(seek->segment.position));
  if (flushes) {
    for (const TrackPlayer& player : players_)
      gst_pad_push_event(player.pad(), seek->numbered(gst_event_new_flush_start()));
    for (TrackPlayer& player : players_) player.halt();
    for (const TrackPlayer& player : players_)
      gst_pad_push_event(player.pad(), seek->numbered(gst_event_new_flush_stop(TRUE)));
  }
  seek->post_start(element_);
  lock.lock();
  seek_ = *seek;
  has_reported_rest_ = false;
  for (TrackPlayer& player : players_) {
    if (is_playing_) player.play(seek_);
  }
  return true;
}

bool PackageSession::answer(GstQuery* query) { return timing_.answer(query, position(), true); }

void PackageSession::note_link(GstPad* pad) {
  const std::lock_guard lock(mutex_);
  for (TrackPlayer& player : players_) {
    if (is_playing_ && player.pad() == pad)
      player.join_at(std::clamp(position(), seek_.segment.start, seek_.segment.stop));
  }
}

void PackageSession::end_early() {
  const std::lock_guard lock(mutex_);
  for (TrackPlayer& player : players_) {
    if (is_playing_) player.end_early();
  }
}

}  // namespace j2kcuda::gst
