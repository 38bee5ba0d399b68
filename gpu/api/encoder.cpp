#include <j2kcuda/encoder.h>

#include "api/interface.h"
#include "jobs/encode/encode_job.h"
#include "jobs/encode/metadata_fit.h"

namespace j2kcuda {
namespace {

constexpr size_t kKeptPlans = 8;
constexpr size_t kLongestRow = INT32_MAX;

size_t colours_of(const RawPicture& picture) {
  return picture.colour == RawColour::kGrey || picture.colour == RawColour::kBands ? 1 : 3;
}

void check_description(const RawPicture& picture) {
  if (picture.width == 0 || picture.height == 0 || std::max(picture.width, picture.height) > limits::kMaxSide)
    fail(StatusCode::kBadArgument, "the picture cannot be ", picture.width, "x", picture.height);
  if (picture.depth < 1 || picture.depth > 16)
    fail(StatusCode::kBadArgument, "depth is ", picture.depth, "; it must be 1 to 16");
  if (const int bits = picture.sample_bits;
      bits != 0 && ((bits != 8 && bits != 16 && bits != 32) || bits < picture.depth))
    fail(StatusCode::kBadArgument, "sample_bits is ", bits,
         "; it must be 8, 16 or 32, and no less than the depth");
  const size_t count = picture.components.size();
  if (picture.colour == RawColour::kBands) {
    if (count == 0 || count > limits::kMaxComponents)
      fail(StatusCode::kBadArgument, "there are ", count, " bands; there may be 1 to ",
           limits::kMaxComponents);
  } else if (count != colours_of(picture) && count != colours_of(picture) + 1) {
    fail(StatusCode::kBadArgument, "there are ", count, " components, but this colour has ",
         colours_of(picture), ", or one more with alpha");
  }
  for (const int factor : {picture.chroma_dx, picture.chroma_dy}) {
    if (factor != 1 && (factor != 2 || picture.colour != RawColour::kYcbcr))
      fail(StatusCode::kBadArgument, "chroma can be subsampled only by 2, and only in YCbCr");
  }
}

// Components that lie side by side share a plane, so that it is uploaded once. `planes` gets the first of
// each.
InputFormat format_of(const RawPicture& picture, std::vector<RawComponent>& planes) {
  check_description(picture);
  const size_t colours = colours_of(picture);
  const bool is_ycbcr = picture.colour == RawColour::kYcbcr;
  InputFormat format{static_cast<int>(picture.width),
                     static_cast<int>(picture.height),
                     {},
                     picture.colour == RawColour::kXyz};
  PixelFormat& pixels = format.pixels;
  pixels.model = colours == 1 ? ColourModel::kGrey : is_ycbcr ? ColourModel::kYcbcr : ColourModel::kRgb;
  pixels.signal = {picture.primaries, picture.transfer, is_ycbcr ? picture.matrix : Signal::kMatrixRgb,
                   picture.full_range};
  format.siting = usual_siting(pixels.signal);
  format.is_signed = picture.is_signed;
  format.has_whole_words = picture.is_signed || picture.sample_bits != 0;
  pixels.bytes = picture.sample_bits != 0 ? picture.sample_bits / 8 : picture.depth > 8 ? 2 : 1;
  for (size_t c = 0; const RawComponent& component : picture.components) {
    const size_t longest = kLongestRow / pixels.bytes / picture.width;
    if (component.step == 0 || component.step > longest)
      fail(StatusCode::kBadArgument, "component ", c, " has a step of ", component.step, "; it must be 1 to ",
           longest);
    const auto is_beside = [&](const RawComponent& first) {
      const size_t distance = component.offset - first.offset;
      return component.pitch == first.pitch && component.step == first.step &&
             picture.chroma_dx * picture.chroma_dy == 1 && distance < first.step * pixels.bytes &&
             distance % pixels.bytes == 0 &&
             distance + ((picture.width - 1) * first.step + 1) * pixels.bytes <= first.pitch;
    };
    if (planes.empty() || !is_beside(planes.back())) planes.push_back(component);
    const bool is_chroma = c > 0 && c < colours;
    (c < colours ? pixels.colours.emplace_back()
     : picture.colour == RawColour::kBands
         ? format.further_bands.emplace_back()
         : pixels.alpha.emplace()) = {static_cast<int>(planes.size() - 1),
                                      static_cast<int>(component.offset - planes.back().offset),
                                      static_cast<int>(component.step) * pixels.bytes,
                                      picture.depth,
                                      0,
                                      is_chroma ? picture.chroma_dx : 1,
                                      is_chroma ? picture.chroma_dy : 1};
    ++c;
  }
  return format;
}

}  // namespace

struct Encoder::State {
  explicit State(const Options& options)
      : jobs(engine_for(options), options.max_device_memory), max_pixels(options.max_pixels) {}

  EncodeRequest make_request(const RawPicture& picture) {
    std::vector<RawComponent> planes;
    InputFormat format = format_of(picture, planes);
    const EncodeSettings& settings = picture.settings;
    Metadata metadata = picture.metadata;
    if (!metadata.icc_profile.empty() && picture.colour > RawColour::kRgb)
      fail(StatusCode::kBadArgument, "an ICC profile applies only to grey and RGB");
    const Coder coder = settings.profile == Profile::kImfHt ? Coder::kHt : settings.coder;
    if (const std::string loss =
            fit_metadata(metadata, picture.colour == RawColour::kGrey, settings.container, coder,
                         settings.profile, settings.max_bytes);
        !loss.empty())
      fail(StatusCode::kBadArgument, loss);
    format.icc_profile = std::move(metadata.icc_profile);
    format.pixels_per_metre = metadata.pixels_per_metre;
    const auto found =
        std::ranges::find_if(plans, [&](const auto& plan) { return plan->serves(format, picture.settings); });
    EncodeRequest request{
        found != plans.end() ? *found : std::make_shared<EncodePlan>(format, picture.settings, max_pixels),
        {{}, !picture.on_host},
        write_metadata_boxes(metadata)};
    if (found == plans.end()) plans.push_front(request.plan);
    plans.resize(std::min(plans.size(), kKeptPlans));
    for (size_t c = 0; const SamplePlace& place : format.places()) {
      const RawComponent& component = picture.components[c];
      const PlaneShape shape{
          static_cast<size_t>((ceil_div(format.width, place.dx) - 1) * place.step + format.pixels.bytes),
          static_cast<size_t>(ceil_div(format.height, place.dy))};
      check_plane(c++, picture.memory, picture.size, component.offset, component.pitch, shape,
                  format.pixels.bytes);
    }
    // An encoder only reads its surface.
    auto* memory = static_cast<uint8_t*>(const_cast<void*>(picture.memory));
    for (const RawComponent& first : planes)
      request.surface.planes.push_back({memory + first.offset, first.pitch});
    return request;
  }

  JobQueue jobs;
  std::deque<std::shared_ptr<const EncodePlan>> plans;
  uint64_t max_pixels;
};

Encoder::Encoder(const Options& options) : state_(std::make_unique<State>(options)) {}
Encoder::Encoder(Encoder&&) noexcept = default;
Encoder& Encoder::operator=(Encoder&&) noexcept = default;
Encoder::~Encoder() = default;

std::vector<Encoded> Encoder::encode(std::span<const RawPicture> pictures, CUstream_st* stream) {
  return submit_and_collect(*this, pictures, stream);
}

void Encoder::submit(std::span<const RawPicture> pictures, std::optional<CUstream_st*> stream) {
  submit_each<EncodeJob>(state_->jobs, pictures, stream,
                         [&](const RawPicture& picture) { return state_->make_request(picture); });
}

Encoded Encoder::collect() {
  const EncodeResult result = state_->jobs.collect<EncodeJob>();
  if (!result.status.ok()) return {result.status};
  return {{}, {result.bytes.get(), result.bytes.get() + result.size}};
}

size_t Encoder::pending() const { return state_->jobs.pending(); }

}  // namespace j2kcuda
