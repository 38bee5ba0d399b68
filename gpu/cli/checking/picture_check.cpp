#include "cli/checking/picture_check.h"

#include <bit>
#include <utility>

#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"
#include "formats/mxf/descriptors.h"

namespace j2kcuda::cli {
namespace {

// As ColourSettings takes it.
std::string colorimetry_of(const Colour& colour) {
  return colour.model == ColourModel::kXyz    ? "xyz"
         : colour.model == ColourModel::kGrey ? ""
                                              : colorimetry_numbers(colour.signal);
}

// What the descriptor leaves out, or gives as 0, says nothing.
bool has_samples_of(const mxf::LocalSet& descriptor, const std::vector<Component>& components) {
  enum Tag : uint16_t { kDepth = 0x3301, kSubsampling = 0x3302, kPixelLayout = 0x3401, kWhite = 0x3406 };
  const Bytes layout = descriptor.bytes(kPixelLayout);
  const std::array<uint64_t, 3> depths{
      descriptor.number(kDepth).value_or(0), layout.size() > 1 ? layout[1] : 0U,
      static_cast<uint64_t>(std::bit_width(descriptor.number(kWhite).value_or(0)))};
  return std::ranges::all_of(
             depths,
             [&](uint64_t depth) { return depth == 0 || std::cmp_equal(depth, components[0].depth); }) &&
         std::cmp_equal(descriptor.number(kSubsampling).value_or(1), components[components.size() / 2].dx);
}

}  // namespace

void pass_on_machine_failure(const Status& status) {
  if (status.code == StatusCode::kDeviceFailure || status.code == StatusCode::kOutOfMemory)
    fail(status.code, status.message);
}

PictureCheck::PictureCheck(const TrackHeader& header, const mxf::Track& track, const TrackRules& rules,
                           const Options& options, FileReport& report)
    : header_(header),
      track_(track),
      rules_(rules),
      options_(options),
      report_(report),
      measures_(report.picture.emplace()),
      content_(report, track.frames, rules.thumbnails),
      scratch_(options.backend == Backend::kCuda ? open_device(primary_context(options.device_id)) : nullptr,
               options.backend == Backend::kCuda ? MemoryKind::kDevice : MemoryKind::kPinned),
      decoder_(options) {
  measures_.width = track.picture()->width;
  measures_.height = track.picture()->height;
  measures_.profile = "unknown";
  measures_.is_stereoscopic = track.picture()->is_stereoscopic;
}

void PictureCheck::add(const mxf::Element& element, const SharedBytes& value) {
  const std::vector<Bytes> codestreams =
      mxf::codestreams_in(value.bytes, track_.picture()->scan != mxf::Scan::kProgressive);
  codestreams_per_frame_ = track_.elements_per_frame * codestreams.size();
  count_bytes(element.frame, value.bytes.size());
  for (const Bytes& codestream : codestreams) {
    const Status status = guarded([&] {
      const Header header = headers_.read(codestream, options_.max_pixels);
      if (!described_) begin(header);
      if (std::exchange(described_, header.layout) != header.layout) check_descriptor(header, element.frame);
      const FrameRate rate = mxf::codestream_rate(track_.frame_rate, codestreams_per_frame_);
      for (const std::string& rule : broken_rules(header, rules_.profile, rate))
        report_.add_fault("profile", concat(measures_.profile, ": ", rule), element.frame);
      submit(header, element.frame, {value.owner, codestream},
             element.part == 0 && &codestream == codestreams.data());
    });
    pass_on_machine_failure(status);
    if (!status.ok()) report_.add_fault("damage", status.message, element.frame);
  }
}

void PictureCheck::begin(const Header& header) {
  mxf::Picture picture = *track_.picture();
  const ImageSize& size = header.layout->size;
  // IMF's wrapping also carries cinema frames, in tracks that are meant for no IMF package.
  const Profile named = profile_of(size.rsiz);
  if (rules_.is_lone && rules_.application == mxf::Application::kImf &&
      (named == Profile::kDci2k || named == Profile::kDci4k))
    rules_.application.reset();
  if (rules_.profile == Profile::kNone) {
    rules_.profile = rules_.application                  ? mxf::required_profile(*rules_.application, header)
                     : picture.profile != Profile::kNone ? picture.profile
                                                         : named;
  }
  measures_.profile = kProfileNames.at(static_cast<size_t>(rules_.profile));
  if (rules_.profile == Profile::kNone)
    report_.findings.push_back({false, "profile", "it names no profile; give one to check its rules"});
  if (rules_.profile == Profile::kImfHt && !mxf::is_in_rpcl(header))
    report_.findings.push_back(
        {false, "profile", "its progression is not RPCL, which later editions of IMF demand of HT"});
  const uint64_t cap =
      profile_caps(rules_.profile, size.rsiz, mxf::codestream_rate(track_.frame_rate, codestreams_per_frame_))
          .frame;
  measures_.cap = static_cast<double>(cap * codestreams_per_frame_) * track_.frame_rate.value() / 125000;
  if (rules_.application) {
    const std::string problem =
        mxf::picture_problem(*rules_.application, picture, track_.frame_rate, size.canvas);
    if (!problem.empty()) report_.add_fault("format", problem);
  }
  const ColourHint hint = mxf::colour_hint(picture);
  small_ = {.samples = Samples::kSrgb,
            .colour = {.colorimetry = colorimetry_of(describe_colour(header, hint)),
                       .peak_luminance = hint.peak_luminance}};
}

void PictureCheck::check_descriptor(const Header& header, uint64_t frame) {
  const auto differs = [&](const std::string& text) { report_.add_fault("descriptor", text, frame); };
  const mxf::Picture& picture = *track_.picture();
  const ImageSize& size = header.layout->size;
  const Rect& area = size.canvas.area;
  const int64_t height =
      area.height() * (picture.is_stereoscopic ? 1 : static_cast<int64_t>(codestreams_per_frame_));
  // Outside DCP and IMF, writers round the stored size up.
  const int slack = rules_.application ? 0 : 31;
  const auto fits = [&](int64_t stated, int64_t real) { return stated >= real && stated <= real + slack; };
  if (!fits(picture.width, area.width()) || !fits(picture.height, height))
    differs(concat("the descriptor says ", picture.width, "x", picture.height, ", and the codestream ",
                   area.width(), "x", height));
  if (!header_.descriptor || !rules_.application) return;
  if (!mxf::fits_coding(header_.descriptor->label(mxf::kCodingField.tag), size.rsiz))
    differs("the descriptor's coding label names another block coder, profile or level");
  if (!has_samples_of(*header_.descriptor, size.canvas.components))
    differs("the descriptor's depth or subsampling is not the codestream's");
  if (!header_.sub_descriptor) return differs("the descriptor has no JPEG 2000 sub-descriptor");
  for (const mxf::Property& property : mxf::coding_parameters(header)) {
    const std::string_view name = property.field.name;
    // A DCP's steps may change from frame to frame.
    if (name == "QuantizationDefault" && rules_.application == mxf::Application::kDcp) continue;
    // Some are optional, and some writers pad the list of precincts.
    const Bytes stated = header_.sub_descriptor->bytes(header_.primer.find(property.field));
    if (!stated.empty() &&
        !std::ranges::equal(stated.first(std::min(stated.size(), property.value.size())), property.value))
      differs(concat("the descriptor's ", name, " is not the codestream's"));
  }
}

void PictureCheck::count_bytes(uint64_t frame, size_t bytes) {
  constexpr size_t kMostPeaks = 900;
  frame_bytes_ = (std::exchange(counted_frame_, frame) == frame ? frame_bytes_ : 0) + bytes;
  all_bytes_ += bytes;
  const double megabits = track_.frame_rate.value() / 125000;
  std::vector<double>& peaks = measures_.peaks;
  // The plot halves its detail whenever it is full.
  for (; frame / measures_.frames_per_peak >= kMostPeaks; measures_.frames_per_peak *= 2) {
    peaks.resize(kMostPeaks);
    for (size_t i = 0; i < kMostPeaks / 2; ++i) peaks[i] = std::max(peaks[2 * i], peaks[2 * i + 1]);
    peaks.resize(kMostPeaks / 2);
  }
  peaks.resize(frame / measures_.frames_per_peak + 1);
  peaks.back() = std::max(peaks.back(), static_cast<double>(frame_bytes_) * megabits);
  measures_.peak = std::max(measures_.peak, peaks.back());
  measures_.mean = static_cast<double>(all_bytes_) * megabits / static_cast<double>(frame + 1);
}

void PictureCheck::submit(const Header& header, uint64_t frame, const SharedBytes& codestream,
                          bool is_first) {
  constexpr int64_t kWidestSmall = 320;
  constexpr size_t kMostHeld = size_t{1} << 29;
  const bool is_on_gpu = options_.backend == Backend::kCuda;
  const size_t depth = is_on_gpu ? 48 : available_cores();
  while (decodings_.size() >= depth || held_bytes_ > kMostHeld) collect();
  const Canvas& canvas = header.layout->size.canvas;
  std::vector<Picture> pictures{{.bytes = codestream.bytes, .destination = {.on_host = !is_on_gpu}}};
  Destination& whole = pictures[0].destination;
  for (const Component& component : canvas.components) {
    const Rect plane = canvas.area.subsample(component.dx, component.dy);
    const size_t pitch = (plane.width() + 255) / 256 * 256;
    whole.planes.push_back({whole.size, pitch});
    whole.size += pitch * plane.height();
  }
  if (is_first && small_layout_ != header.layout) {
    uint32_t& reduce = small_.selection.reduce = 0;
    while (canvas.area.width() >> reduce > kWidestSmall &&
           std::cmp_less(reduce, header.layout->fewest_levels))
      ++reduce;
    const PictureInfo info =
        decoder_.inspect(codestream.bytes, small_.selection, small_.samples, small_.colour);
    small_shape_ = {info.components[0].width, info.components[0].height,
                    static_cast<int>(info.components.size())};
    small_layout_ = header.layout;
  }
  const MemoryPool::Block block = scratch_.take(whole.size);
  whole.memory = block.data();
  held_bytes_ += block.size();
  Decoding& decoding = decodings_.emplace_back(Decoding{frame, codestream.owner, block});
  if (is_first) {
    SmallPicture& small = decoding.small = small_shape_;
    const size_t pitch = size_t{small.width} * small.channels;
    small.samples.resize(pitch * small.height);
    pictures.push_back(small_);
    pictures[1].bytes = codestream.bytes;
    pictures[1].destination = {small.samples.data(),       small.samples.size(), 8,
                               SampleLayout::kInterleaved, {{0, pitch}},         true};
  }
  decoder_.submit(pictures);
}

void PictureCheck::collect() {
  Decoding& oldest = decodings_.front();
  const Status whole = decoder_.collect();
  const Status small = oldest.small.samples.empty() ? Status() : decoder_.collect();
  Decoding done = std::move(oldest);
  decodings_.pop_front();
  scratch_.give_back(done.whole);
  held_bytes_ -= done.whole.size();
  for (const Status& status : {whole, small}) pass_on_machine_failure(status);
  if (!whole.ok() || !small.ok())
    report_.add_fault("damage", (whole.ok() ? small : whole).message, done.frame);
  if (!done.small.samples.empty() && small.has_picture()) content_.add(done.frame, std::move(done.small));
}

void PictureCheck::finish() {
  while (!decodings_.empty()) collect();
  content_.end_run();
}

}  // namespace j2kcuda::cli
