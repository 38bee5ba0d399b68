#include "engine/transcode_stream.h"

#include <utility>

#include "codestream/colorimetry_names.h"
#include "codestream/markers.h"
#include "engine/jpeg_jobs.h"
#include "engine/recode_job.h"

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

void describe(const RecodedForm& form, CodedDescription& description) {
  description.container = form.wrapping->container;
  description.canvas = form.layout->size.canvas;
  description.colour = form.wrapping->colour;
  description.profile = form.layout->size.rsiz & ~kHtRsiz;
}

template <class Kind>
void take_bytes(Job& job, EncodeResult& result) {
  const EncodeResult made = std::exchange(static_cast<Kind&>(job).result, {});
  result = {std::move(job.status), job.duration, made.bytes, made.size};
}

}  // namespace

SourceSize TranscodeStream::submit(const TranscodeRequest& request) {
  Pending pending{.strict = request.settings.strict};
  pending.result.description.format = request.settings.format;
  const Status refusal = guarded([&] {
    if (is_jpeg(request.bytes)) return plan_from_jpeg(request, pending);
    Header source = sources_.read(request.bytes, request.max_pixels);
    check_settings(request.settings, false);
    pending.source = {source.layout->size.canvas.area, source.layout->planning_bytes()};
    request.settings.format == Format::kJpeg ? plan_to_jpeg(request, std::move(source), pending)
                                             : plan_recoding(request, std::move(source), pending);
  });
  if (!refusal.ok()) pending = {.result = {{refusal}}};
  if (pending.job) start(std::move(pending.job), std::nullopt);
  const std::lock_guard lock(pending_mutex_);
  return pending_.emplace_back(std::move(pending)).source;
}

TranscodeResult TranscodeStream::collect() {
  std::unique_lock lock(pending_mutex_);
  Pending pending = std::move(pending_.front());
  pending_.pop_front();
  lock.unlock();
  if (pending.finish) pending.finish(take_oldest(), pending);
  TranscodeResult& result = pending.result;
  if (result.status.ok() && !pending.loss.empty()) result.status = {StatusCode::kDamaged, pending.loss};
  if (result.status.code == StatusCode::kDamaged && pending.strict)
    result.status = {StatusCode::kInvalid, "it cannot be carried over exactly: " + result.status.message};
  if (!result.status.has_picture()) return {{result.status}};
  return std::move(result);
}

void TranscodeStream::plan_from_jpeg(const TranscodeRequest& request, Pending& pending) {
  const TranscodeSettings& settings = request.settings;
  check_settings(settings, true);
  JpegHeader header = read_jpeg_header(request.bytes);
  const InputFormat format = input_format_of(header.shape);
  const EncodeSettings coding{.coder = coder_of(settings.format),
                              .max_bytes = settings.max_bytes,
                              .quality = settings.quality,
                              .container = settings.container.value_or(Container::kFile)};
  pending.source.area = {0, 0, format.width, format.height};
  if (!jpeg_plan_ || !jpeg_plan_->serves(format, coding) ||
      std::cmp_greater(pending.source.area.area(), request.max_pixels))
    jpeg_plan_ = std::make_shared<EncodePlan>(format, coding, request.max_pixels);
  const StreamParameters& parameters = jpeg_plan_->form().parameters;
  pending.result.description = {settings.format, coding.container, parameters.canvas, parameters.colour};
  if (header.has_other_profile)
    pending.result.note = "its ICC profile is not carried over, so its colours will be taken for sRGB";

  auto job = std::make_unique<FromJpegJob>(request.bytes, header.shape);
  job->request.plan = jpeg_plan_;
  job->memory = memory_;
  // A cap is for the picture; metadata that would take much of it is left out.
  if (coding.container == Container::kFile) {
    if (settings.max_bytes == 0 || header.metadata_boxes.size() <= settings.max_bytes / 4) {
      job->trailing_boxes = std::move(header.metadata_boxes);
    } else {
      pending.result.note = "its Exif and XMP are left out, since they would take over a quarter of the cap";
    }
  }
  pending.job = std::move(job);
  pending.finish = [](std::unique_ptr<Job> done, Pending& frame) {
    take_bytes<FromJpegJob>(*done, frame.result);
  };
}

void TranscodeStream::plan_to_jpeg(const TranscodeRequest& request, Header source, Pending& pending) {
  const Layout& layout = *source.layout;
  const Selection selection{.reduce = std::min<uint32_t>(request.settings.reduce, layout.fewest_levels)};
  ColourHint hint = request.hint;
  hint.forced = parse_override(request.settings.colour.colorimetry);
  const Colour colour = describe_colour(source, hint);
  const CinemaWhite white = request.settings.colour.xyz_white;
  pending.result.assumption = describe_assumption(colour);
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
  pending.result.note =
      selection.reduce < request.settings.reduce
          ? concat("it is reduced by only ", selection.reduce, " levels, since it has no more")
          : last.caveat;
  const std::vector<PlaneShape>& planes = last.rendering->planes;
  CodedDescription& description = pending.result.description;
  description.canvas.area = {0, 0, static_cast<int64_t>(planes[0].row_bytes),
                             static_cast<int64_t>(planes[0].rows)};
  description.colour = {planes.size() == 1 ? ColourModel::kGrey : ColourModel::kYcbcr, kJfifSignal};

  auto job = take_spare<ToJpegJob>();
  job->request = {std::move(source), last.rendering, {}};
  job->quality =
      request.settings.quality != 0 ? static_cast<int>(request.settings.quality) : kDefaultJpegQuality;
  job->memory = memory_;
  pending.job = std::move(job);
  pending.finish = [this](std::unique_ptr<Job> done, Pending& frame) {
    take_bytes<ToJpegJob>(*done, frame.result);
    const DecodeRequest spent = std::exchange(static_cast<ToJpegJob&>(*done).request, {});
    if (spent.header.layout->planning_bytes() <= limits::kKeptPlanningBytes) keep_spare(std::move(done));
  };
}

void TranscodeStream::plan_recoding(const TranscodeRequest& request, Header source, Pending& pending) {
  const Coder coder = coder_of(request.settings.format);
  const Container container = request.settings.container.value_or(container_of(source.boxes));
  const ImageSize& size = source.layout->size;
  TranscodeResult& result = pending.result;
  if (is_coded_with(*source.layout, coder)) {
    const Wrapping wrapping(source, request.hint, source.layout, container);
    const auto bytes = std::make_shared<std::vector<uint8_t>>(rewrap(source, wrapping));
    result.bytes = {bytes, bytes->data()};
    result.size = bytes->size();
    result.description = {request.settings.format, container, size.canvas, wrapping.colour,
                          size.rsiz & ~kHtRsiz};
    pending.loss = source.index.damage.empty() ? wrapping.loss : source.index.damage;
    return;
  }

  // Profiles 0 and 1 limit only what transcoding keeps or makes plainer. Those whose rules we lack are not
  // claimed.
  const bool is_checked = coder == Coder::kClassic && profile_of(size.profile) != Profile::kNone;
  const bool is_kept = coder == Coder::kHt || is_checked || size.profile <= 2;
  if (!is_kept)
    result.note =
        concat("profile 0x", Hex{size.profile}, " is not restored, since its rules are not known here");
  RecodeRequest recoding{.frame_rate = request.settings.frame_rate};
  recoding.form.emplace(source, request.hint,
                        RecodedForm::Target{coder, is_kept ? size.profile : 0, container}, targets_);
  if (is_checked)
    recoding.plain_form.emplace(source, request.hint, RecodedForm::Target{coder, 0, container}, targets_);
  recoding.source = std::move(source);
  auto job = take_spare<RecodeJob>();
  job->request = std::move(recoding);
  job->memory = memory_;
  pending.job = std::move(job);
  pending.finish = [this](std::unique_ptr<Job> done, Pending& frame) {
    take_bytes<RecodeJob>(*done, frame.result);
    auto& recoded = static_cast<RecodeJob&>(*done);
    const RecodeRequest spent = std::exchange(recoded.request, {});
    describe(*spent.form, frame.result.description);
    frame.loss = spent.form->wrapping->loss;
    if (const std::string rule = std::exchange(recoded.broken_rule, {}); !rule.empty()) {
      frame.result.note = concat(
          "profile ", kProfileNames.at(static_cast<size_t>(profile_of(spent.source.layout->size.profile))),
          " is not restored, since in it ", rule);
    }
    if (spent.source.layout->planning_bytes() <= limits::kKeptPlanningBytes) keep_spare(std::move(done));
  };
}

}  // namespace j2kcuda
