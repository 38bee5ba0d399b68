#include "common/tracks/sound_layout.h"

#include <gst/audio/audio.h>

#include <numeric>

#include "common/memory/mapped_buffer.h"

namespace j2kcuda::gst {
namespace {

// The stored channels of the main sound field, in GStreamer's order.
std::map<GstAudioChannelPosition, int> place_programme(const std::vector<mxf::Channel>& labels) {
  using enum mxf::Speaker;
  constexpr std::pair<mxf::Speaker, GstAudioChannelPosition> kPlaces[] = {
      {kLeft, GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT},
      {kRight, GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT},
      {kCentre, GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER},
      {kLowFrequency, GST_AUDIO_CHANNEL_POSITION_LFE1},
      {kLeftSide, GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT},
      {kRightSide, GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT},
      {kLeftRear, GST_AUDIO_CHANNEL_POSITION_REAR_LEFT},
      {kRightRear, GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT},
      {kLeftCentre, GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT_OF_CENTER},
      {kRightCentre, GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT_OF_CENTER},
      {kCentreSurround, GST_AUDIO_CHANNEL_POSITION_REAR_CENTER},
      // The surrounds take the first of these that is free.
      {kLeftSurround, GST_AUDIO_CHANNEL_POSITION_REAR_LEFT},
      {kLeftSurround, GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT},
      {kLeftSurround, GST_AUDIO_CHANNEL_POSITION_SURROUND_LEFT},
      {kRightSurround, GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT},
      {kRightSurround, GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT},
      {kRightSurround, GST_AUDIO_CHANNEL_POSITION_SURROUND_RIGHT},
  };
  std::map<GstAudioChannelPosition, int> placed;
  for (mxf::Speaker last = kUnknown; const auto& place : kPlaces) {
    const auto channel = std::ranges::find_if(labels, [&](const mxf::Channel& label) {
      return label.is_programme && label.speaker == place.first;
    });
    if (channel != labels.end() && place.first != last &&
        placed.try_emplace(place.second, channel - labels.begin()).second)
      last = place.first;
  }
  return placed;
}

}  // namespace

SoundLayout::SoundLayout(const mxf::Sound& sound, AudioChannels wanted) : sound_(sound) {
  for (const auto& [position, channel] : place_programme(sound.labels)) {
    mask_ |= uint64_t{1} << position;
    sources_.push_back(channel);
  }
  if (wanted == AudioChannels::kProgramme && !sources_.empty()) return;
  std::vector<int> all(sound.channels);
  std::iota(all.begin(), all.end(), 0);
  // Caps give positions to all channels, in their own order, or to none.
  if (sources_.empty() && (sound.labels.empty() || sound.channels <= 2)) {
    mask_ = gst_audio_channel_get_fallback_mask(sound.channels);
  } else if (sources_ != all) {
    mask_ = 0;
  }
  sources_ = std::move(all);
}

Mini<GstCaps> SoundLayout::caps() const {
  const int bits = 8 * sound_.sample_bytes;
  const GstAudioFormat format = gst_audio_format_build_integer(
      bits > 8, sound_.is_big_endian ? G_BIG_ENDIAN : G_LITTLE_ENDIAN, bits, bits);
  Mini<GstCaps> caps(gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING,
                                         gst_audio_format_to_string(format), "layout", G_TYPE_STRING,
                                         "interleaved", "rate", G_TYPE_INT, sound_.rate, "channels",
                                         G_TYPE_INT, static_cast<int>(sources_.size()), nullptr));
  if (sources_.size() > 1) gst_caps_set_simple(caps.get(), "channel-mask", GST_TYPE_BITMASK, mask_, nullptr);
  return caps;
}

Mini<GstBuffer> SoundLayout::arrange(Mini<GstBuffer> stored) const {
  if (std::ssize(sources_) == sound_.channels && std::ranges::is_sorted(sources_)) return stored;
  const MappedBuffer mapped(stored.get());
  const size_t width = sound_.sample_bytes;
  const size_t size = mapped.bytes().size() / sound_.channels * sources_.size();
  auto* const arranged = static_cast<uint8_t*>(g_malloc(size));
  uint8_t* out = arranged;
  for (size_t at = 0; at < mapped.bytes().size(); at += sound_.block_bytes()) {
    for (const int channel : sources_) out = std::copy_n(&mapped.bytes()[at + channel * width], width, out);
  }
  return Mini<GstBuffer>(gst_buffer_new_wrapped(arranged, size));
}

Mini<GstBuffer> SoundLayout::silence(uint64_t samples) const {
  Mini<GstBuffer> buffer(gst_buffer_new_allocate(nullptr, samples * sound_.block_bytes(), nullptr));
  gst_buffer_memset(buffer.get(), 0, sound_.sample_bytes == 1 ? 0x80 : 0, samples * sound_.block_bytes());
  return buffer;
}

}  // namespace j2kcuda::gst
