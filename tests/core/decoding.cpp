#include "core/decoding.h"

#include <cstring>
#include <deque>

#include "runtime/error.h"

namespace j2kcuda::test {
namespace {

// The narrowest that keeps every bit, so that the stores that users get are the ones tested.
int sample_bits_for(const PictureInfo& info) {
  const int depth = std::ranges::max(info.components, {}, &ComponentInfo::depth).depth;
  return depth <= 8 ? 8 : depth <= 16 ? 16 : 32;
}

Plane read_plane(const Blob& bytes, const ComponentInfo& info, PlanePlace place, int bits) {
  Plane plane =
      make_plane(static_cast<int>(info.width), static_cast<int>(info.height), info.depth, info.is_signed);
  const int spare = info.is_signed ? 32 - bits : 0;
  for (size_t y = 0; y < info.height; ++y) {
    for (size_t x = 0; x < info.width; ++x) {
      uint32_t value = 0;
      std::memcpy(&value, &bytes[place.offset + y * place.pitch + x * bits / 8], bits / 8);
      plane.samples[y * info.width + x] = static_cast<int32_t>(value << spare) >> spare;
    }
  }
  return plane;
}

}  // namespace

OutputMemory::OutputMemory(Backend backend, Blob contents) : host_(std::move(contents)) {
  if (backend == Backend::kCpu) return;
  device_ = open_device(primary_context(0));
  on_device_ = device_->allocate(MemoryKind::kDevice, host_.size());
  const std::unique_ptr<DeviceQueue> queue = device_->make_queue();
  queue->select(std::nullopt);
  queue->copy(on_device_, host_.data(), host_.size());
  queue->wait();
}

OutputMemory::~OutputMemory() {
  if (device_) device_->release(MemoryKind::kDevice, on_device_);
}

Destination OutputMemory::destination(int sample_bits, SampleLayout layout, std::vector<PlanePlace> planes) {
  return {
      device_ ? on_device_ : host_.data(), host_.size(), sample_bits, layout, std::move(planes), !device_};
}

const Blob& OutputMemory::read() {
  if (!device_) return host_;
  const std::unique_ptr<DeviceQueue> queue = device_->make_queue();
  queue->select(std::nullopt);
  queue->copy(host_.data(), on_device_, host_.size());
  queue->wait();
  return host_;
}

Decoder& decoder_for(Backend backend) {
  static auto* decoders = new std::map<Backend, Decoder>;
  return decoders->try_emplace(backend, Options{.backend = backend}).first->second;
}

std::vector<Decoded> decode_all(Backend backend, std::vector<Picture> pictures) {
  Decoder& decoder = decoder_for(backend);
  std::vector<PictureInfo> infos(pictures.size());
  std::deque<OutputMemory> memories;
  for (size_t i = 0; i < pictures.size(); ++i) {
    Picture& picture = pictures[i];
    const Status header =
        guarded([&] { infos[i] = decoder.inspect(picture.bytes, picture.selection, picture.samples); });
    const int bits = !header.ok() || picture.samples == Samples::kSrgb ? 8 : sample_bits_for(infos[i]);
    std::vector<PlanePlace> places;
    size_t size = 0;
    for (const ComponentInfo& component : infos[i].components) {
      places.push_back({size, round_up<size_t>(size_t{component.width} * bits / 8, 16)});
      size += places.back().pitch * component.height;
    }
    picture.destination =
        memories.emplace_back(backend, size).destination(bits, SampleLayout::kPlanar, places);
  }
  std::vector<Decoded> results;
  for (const Status& status : decoder.decode(pictures)) {
    const size_t i = results.size();
    Decoded& result = results.emplace_back(Decoded{status, {}});
    if (!status.has_picture()) continue;
    const Destination& destination = pictures[i].destination;
    const Blob& bytes = memories[i].read();
    for (size_t c = 0; c < destination.planes.size(); ++c) {
      result.image.push_back(
          read_plane(bytes, infos[i].components[c], destination.planes[c], destination.sample_bits));
    }
  }
  return results;
}

Decoded decode(Backend backend, Bytes bytes, const Selection& selection, Samples samples) {
  return decode_all(backend, {{bytes, selection, samples, {}}}).front();
}

testing::AssertionResult matches(const Decoded& decoded, const Image& expected, int64_t limit) {
  if (!decoded.status.ok()) return testing::AssertionFailure() << decoded.status.message;
  const int64_t peak = peak_error(decoded.image, expected);
  if (peak <= limit) return testing::AssertionSuccess();
  if (peak == INT64_MAX) return testing::AssertionFailure() << "the picture has another shape";
  return testing::AssertionFailure() << "a sample is off by " << peak << ", and may be by " << limit;
}

}  // namespace j2kcuda::test
