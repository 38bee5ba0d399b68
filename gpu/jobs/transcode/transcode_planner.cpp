#include "jobs/transcode/transcode_planner.h"

#include <utility>

#include "formats/exif.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/markers.h"
#include "jobs/encode/metadata_fit.h"
#include "jobs/transcode/jpeg_jobs.h"
#include "jobs/transcode/recode_job.h"

namespace j2kcuda {
namespace {

constexpr int kDefaultJpegQuality = 75;

Coder coder_of(Format format) { return format == Format::kHt ? Coder::kHt : Coder::kClassic; }

void check_settings(const TranscodeSettings& settings, bool from_jpeg) {
  const auto require = [](bool holds, const char* problem) {
    if (!holds) fail(StatusCode::kBadArgument, problem);
  };
  const bool to_jpeg = settings.format == Format::kJpeg;
  require(!from_jpeg || !to_jpeg, "it is JPEG already, and JPEG is made only from JPEG 2000");
  require(settings.quality <= 100, "quality may be at most 100");
  require(settings.quality == 0 || from_jpeg || to_jpeg,
          "quality applies only to or from JPEG, since JPEG 2000 keeps its coefficients; to change them, "
          "decode and encode");
  require(settings.max_bytes == 0 || from_jpeg, "a bitrate or a byte cap applies only from JPEG");
  require(settings.reduce == 0 || to_jpeg, "reduce applies only to JPEG output");
  require(settings.colour == ColourSettings() || to_jpeg,
          "colorimetry and xyz-white apply only to JPEG output, since no other converts colours");
}

// A frame that has the wanted coder already, and only changes its container.
struct RewrapJob final : TranscodeJob {
  RewrapJob(Header from, const ColourHint& hint, Container container)
      : source(std::move(from)), wrapping(source, hint, source.layout, container) {}

  bool conclude() override {
    const auto bytes = std::make_shared<std::vector<uint8_t>>(rewrap(source, wrapping));
    const ImageSize& size = source.layout->size;
    picture = {
        {{bytes, bytes->data()}, bytes->size()},
        {picture.description.format, wrapping.container, size.canvas, wrapping.colour, size.rsiz & ~kHtRsiz}};
    picture.loss = source.index.damage.empty() ? wrapping.loss : source.index.damage;
    return true;
  }

  const Header source;
  const Wrapping wrapping;
};

}  // namespace

SourceSize TranscodePlanner::submit(const TranscodeRequest& request) {
  SourceSize size;
  Planned job;
  const Status refusal = guarded([&] {
    if (is_jpeg(request.bytes)) {
      job = plan_from_jpeg(request, size);
      return;
    }
    Header source = sources_.read(request.bytes, request.max_pixels);
    check_settings(request.settings, false);
    size = {source.layout->size.canvas.area, source.layout->planning_bytes()};
    job = request.settings.format == Format::kJpeg ? plan_to_jpeg(request, std::move(source))
                                                   : plan_recoding(request, std::move(source));
  });
  if (!job) job = std::make_unique<TranscodeJob>();
  job->status = refusal;
  job->strict = request.settings.strict;
  job->picture.description.format = request.settings.format;
  std::unique_ptr<Job> started = std::move(job);
  jobs_.start({&started, 1});
  return refusal.ok() ? size : SourceSize();
}

TranscodePlanner::Planned TranscodePlanner::plan_from_jpeg(const TranscodeRequest& request,
                                                           SourceSize& size) {
  const TranscodeSettings& settings = request.settings;
  check_settings(settings, true);
  auto [shape, metadata, unread, has_limited_range] = read_jpeg_header(request.bytes);
  const EncodeSettings coding{.coder = coder_of(settings.format),
                              .max_bytes = settings.max_bytes,
                              .quality = settings.quality,
                              .container = settings.container.value_or(Container::kFile)};
  const bool is_grey = shape.model == ColourModel::kGrey;
  // sYCC says the same as an sRGB profile, and lets the planes be kept.
  if (!metadata.icc_profile.empty() &&
      judge_icc_profile(metadata.icc_profile, is_grey) != ProfileKind::kOther)
    metadata.icc_profile.clear();
  TranscodedPicture picture;
  const bool is_bare_video = request.is_video && coding.container != Container::kFile;
  std::vector<uint8_t> applied_profile;
  int orientation = kUpright;
  if (is_bare_video) {
    orientation = read_orientation(metadata.exif);
    applied_profile = std::exchange(metadata, {}).icc_profile;
  }
  picture.loss =
      fit_metadata(metadata, is_grey, coding.container, coding.coder, Profile::kNone, settings.max_bytes);
  if (picture.loss.empty() && !is_bare_video) picture.loss = unread;
  if (const FurtherJpegs further = request.is_video ? FurtherJpegs() : find_further_jpegs(request.bytes);
      further.has_others) {
    picture.loss = concat("it holds more than one JPEG picture",
                          further.attachments == 0 ? "; use j2kcudatranscode, which takes them all" : "");
  } else if (further.has_video) {
    picture.loss = "a video follows its picture";
  } else if (further.attachments == 0 && further.trailing_bytes > 0) {
    picture.add_note(concat("the ", further.trailing_bytes, " bytes behind its picture are left out"));
  } else if (further.attachments > 0) {
    picture.add_note(concat("its attached previews or gain maps (", further.attachments, ") are left out"));
  }

  const bool needs_pixels =
      !applied_profile.empty() || (!metadata.icc_profile.empty() && shape.model == ColourModel::kYcbcr);
  InputFormat format = input_format_of(
      needs_pixels && !is_grey ? JpegShape{shape.width, shape.height, ColourModel::kRgb} : shape);
  if (has_limited_range && format.pixels.model == ColourModel::kYcbcr)
    format.pixels.signal.full_range = false;
  format.orientation = orientation;
  format.icc_profile = metadata.icc_profile;
  format.pixels_per_metre = metadata.pixels_per_metre;
  size.area = {0, 0, format.width, format.height};
  if (!jpeg_plan_ || !jpeg_plan_->serves(format, coding) ||
      std::cmp_greater(size.area.area(), request.max_pixels))
    jpeg_plan_ = std::make_shared<EncodePlan>(format, coding, request.max_pixels);
  const CodestreamParameters& parameters = jpeg_plan_->form().parameters;
  picture.description = {settings.format, coding.container, parameters.canvas, parameters.colour};
  EncodeRequest encoding{jpeg_plan_, {}, write_metadata_boxes(metadata)};
  Planned job = needs_pixels ? Planned(std::make_unique<FromJpegPixelsJob>(
                                   request.bytes, std::move(applied_profile), std::move(encoding)))
                             : std::make_unique<FromJpegJob>(request.bytes, shape, std::move(encoding));
  job->picture = std::move(picture);
  return job;
}

TranscodePlanner::Planned TranscodePlanner::plan_to_jpeg(const TranscodeRequest& request, Header source) {
  const Layout& layout = *source.layout;
  const Selection selection{.reduce = std::min<uint32_t>(request.settings.reduce, layout.fewest_levels),
                            .window = request.shown};
  ColourHint hint = request.hint;
  hint.forced = parse_override(request.settings.colour.colorimetry);
  hint.peak_luminance = peak_luminance(hint.peak_luminance, request.settings.colour.peak_luminance);
  const Colour colour = describe_colour(source, hint);
  const CinemaWhite white = request.settings.colour.xyz_white;
  JpegRendering& last = jpeg_rendering_;
  if (!last.rendering || last.canvas != layout.size.canvas || last.colour != colour ||
      last.selection != selection || last.white != white) {
    const ColourMapping mapping = map_colours(colour, {.white = white});
    last = {
        layout.size.canvas,
        colour,
        selection,
        white,
        std::make_shared<Rendering>(render_pixels(layout.size.canvas, colour, mapping, selection,
                                                  {jpeg_pixel_format(colour.model == ColourModel::kGrey)})),
        mapping.caveat};
  }
  auto job = jobs_.make<ToJpegJob>();
  job->picture.assumption = describe_assumption(colour);
  job->picture.note =
      selection.reduce < request.settings.reduce
          ? concat("it is reduced by only ", selection.reduce, " levels, since it has no more")
          : last.caveat;
  const std::vector<PlaneShape>& planes = last.rendering->planes;
  CodedDescription& description = job->picture.description;
  description.canvas.area = {0, 0, static_cast<int64_t>(planes[0].row_bytes),
                             static_cast<int64_t>(planes[0].rows)};
  description.colour = {planes.size() == 1 ? ColourModel::kGrey : ColourModel::kYcbcr, kJfifSignal};
  if (has_more_codestreams(source)) job->picture.loss = kMoreCodestreams;
  description.colour.orientation = orientation_of(source);
  job->exif = exif_of_orientation(description.colour.orientation);
  job->decoder.request = {std::move(source), last.rendering};
  job->quality =
      request.settings.quality != 0 ? static_cast<int>(request.settings.quality) : kDefaultJpegQuality;
  return job;
}

TranscodePlanner::Planned TranscodePlanner::plan_recoding(const TranscodeRequest& request, Header source) {
  const Coder coder = coder_of(request.settings.format);
  const Container container = request.settings.container.value_or(container_of(source.boxes));
  const ImageSize& size = source.layout->size;
  if (is_coded_with(*source.layout, coder))
    return std::make_unique<RewrapJob>(std::move(source), request.hint, container);

  // Profiles 0 and 1 limit only what transcoding keeps or makes plainer. Those whose rules we lack are not
  // claimed.
  const bool is_checked = coder == Coder::kClassic && profile_of(size.profile) != Profile::kNone;
  const bool is_kept = coder == Coder::kHt || is_checked || size.profile <= 2;
  auto job = jobs_.make<RecodeJob>();
  if (!is_kept)
    job->picture.note =
        concat("profile 0x", Hex{size.profile}, " is not restored, since its rules are not known here");
  if (const int layers = source.layout->layers; layers > 1)
    job->picture.add_note(concat("its quality layers are merged, so that it has 1 and not ", layers));
  RecodeRequest recoding{.frame_rate = request.settings.frame_rate};
  recoding.form.emplace(source, request.hint,
                        RecodedForm::Target{coder, is_kept ? size.profile : 0, container}, targets_);
  if (is_checked)
    recoding.plain_form.emplace(source, request.hint, RecodedForm::Target{coder, 0, container}, targets_);
  recoding.source = std::move(source);
  job->request = std::move(recoding);
  return job;
}

}  // namespace j2kcuda
