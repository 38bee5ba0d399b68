#include "decode/output_planner.h"

#include <algorithm>

#include "common/caps/coded_caps.h"
#include "common/caps/reduction.h"
#include "common/caps/video_formats.h"
#include "common/element/colour_properties.h"
#include "common/element/logging.h"
#include "decode/kept_samples.h"
#include "decode/picked_bands.h"

namespace j2kcuda::gst {
namespace {

// A choice and the buffers in its pool are dropped when they have gone unused this long.
constexpr size_t kMostChoices = 8;
constexpr uint64_t kChoiceLifetimeFrames = 64;

void log_colours(GstElement* element, const OutputWish& wish, const OutputChoice& choice) {
  const ColourMapping& mapping = choice.mapping;
  J2K_DEBUG(element, "output colours: ", signal_text(choice.target.format.signal), "; ",
            mapping.peak > 0       ? "tone-mapped, since the source is HDR and that is not"
            : !mapping.is_linear() ? "converted, since the source's are not those"
            : choice.target.keeps_samples
                ? "the samples keep their values, since downstream names j2k-components or j2k-depth"
                : "primaries and transfer are kept, since downstream asks for no others");
  if (mapping.peak > 0)
    J2K_DEBUG(element, "tone mapping from a peak of ", mapping.peak, " cd/m2, ",
              mapping.light->is_scene_light    ? "as for all HLG"
              : wish.colour.peak_luminance > 0 ? "as the source states"
                                               : "since the source states none");
  if (wish.colour.model == ColourModel::kXyz && mapping.light) {
    J2K_DEBUG(element, "cinema is shown with xyz-white=",
              kCinemaWhites[static_cast<int>(wish.settings.colour.xyz_white)].value_nick, ", for ",
              wish.settings.xyz_output == XyzOutput::kAuto
                  ? "the colorimetry that downstream names, or else the format's usual one"
                  : "the screen that xyz-output names");
  }
}

void log_choice(GstElement* element, const OutputWish& wish, const OutputChoice& choice,
                const GstCaps* downstream, uint32_t reduce) {
  J2K_DEBUG(element, "downstream takes: ", caps_text(downstream));
  J2K_DEBUG(element, "output (the accepted format that loses least): ", caps_text(choice.caps.get()));
  J2K_DEBUG(element, choice.memory == OutputMemory::kNvmm && !wish.has_device_nvmm
                         ? "pinned NVMM surfaces, since the decoder does not work in the primary CUDA context"
                     : choice.memory != OutputMemory::kSystem ? "device memory, since downstream takes it"
                     : wish.has_gpu
                         ? "system memory, since downstream takes no CUDAMemory that suits the picture"
                         : "system memory, since the backend is the CPU");
  if (reduce > 0) J2K_DEBUG(element, "leaving out ", reduce, " wavelet levels, for reduce or auto-reduce");
  if (choice.scaled) J2K_DEBUG(element, "scaling, since downstream does not take the picture's own size");
  log_colours(element, wish, choice);
}

// The crop properties count from the corner of the area that the container shows.
Window window_within(const Window& area, const Window& crop) {
  if (area.width == 0 || area.height == 0) return crop;
  const Rect rect =
      apply_window({area.x, area.y, int64_t{area.x} + area.width, int64_t{area.y} + area.height}, crop);
  return {static_cast<uint32_t>(rect.x0), static_cast<uint32_t>(rect.y0), static_cast<uint32_t>(rect.width()),
          static_cast<uint32_t>(rect.height())};
}

void check_nothing_is_lost(const OutputWish& wish, const OutputChoice& choice) {
  if (choice.keeps == Keeps::kPicture) return;
  std::string loss = lost_bands(wish.shape.parts.front(), wish.colour, !wish.settings.bands.empty());
  if (loss.empty() && choice.keeps == Keeps::kSamples && !choice.scaled)
    loss = changed_samples(wish, choice.target.format);
  if (loss.empty()) return;
  throw NotNegotiated(concat("The picture cannot go to the encoder unchanged, since ", loss,
                             ". Use j2kcudatranscode, which keeps all of it. To encode it as it is shown, "
                             "name a colorimetry behind the decoder, such as video/x-raw,colorimetry=sRGB."));
}

// `covered` is what the decoded pixels stand for, and `whole` the picture that the container shows.
SourceMeta describe_source(const OutputWish& wish, const OutputChoice& choice, const Rect& covered,
                           const Rect& whole) {
  const Colour& colour = wish.colour;
  const std::vector<Component>& components = wish.shape.parts.front().components;
  SourceMeta meta;
  if (wish.settings.bands.empty() && shown_components(colour).size() < components.size())
    meta.bands = static_cast<int>(components.size());
  const int depth = choice.target.format.colours.front().depth;
  const auto is_raised = [&](const Channel& channel) {
    return components[channel.component].is_signed && channel.depth == depth && channel.palette.empty();
  };
  if (choice.target.keeps_samples && choice.mapping.is_linear() && colour.model <= ColourModel::kRgb) {
    if (std::ranges::all_of(colour.channels, is_raised)) meta.signed_depth = depth;
    for (const Channel& channel : colour.channels)
      meta.lost_depth = channel.depth != depth ? channel.depth : meta.lost_depth;
  }
  const Rect& pixels = wish.placed.grid.pixels;
  if (!choice.scaled && covered == whole && pixels.area() == whole.area()) return meta;
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  const Rect frame = choice.scaled ? Rect{0, 0, choice.scaled->width, choice.scaled->height} : pixels;
  const Rect content = choice.scaled ? choice.scaled->content : pixels;
  const double across = real(covered.width()) / real(content.width());
  const double down = real(covered.height()) / real(content.height());
  meta.geometry = {real(whole.width()),
                   real(whole.height()),
                   real(covered.x0 - whole.x0) - across * real(content.x0 - frame.x0),
                   real(covered.y0 - whole.y0) - down * real(content.y0 - frame.y0),
                   across * real(frame.width()),
                   down * real(frame.height())};
  return meta;
}

}  // namespace

OutputPlanner::OutputPlanner(GstElement* element, GstPad* source_pad, const Processor& processor,
                             uint64_t memory_cap)
    : element_(element), source_pad_(source_pad), processor_(processor), memory_cap_(memory_cap) {}

void OutputPlanner::set_input_caps(GstCaps* caps) {
  input_caps_.reset(gst_structure_copy(gst_caps_get_structure(caps, 0)));
  hint_ = read_colour_hint(input_caps_.get());
  display_area_ = read_display_area(input_caps_.get());
  pixel_aspect_ = read_pixel_aspect(input_caps_.get());
  forget_choices();
}

void OutputPlanner::forget_choices() {
  for (Choice& choice : choices_) choice.valid = false;
}

FrameOutput OutputPlanner::plan(std::span<const Header> parts, Arrangement arrangement,
                                PictureSettings settings) {
  FrameShape shape{arrangement, {}};
  uint32_t levels = kMaxLevels;
  for (const Header& part : parts) {
    shape.parts.push_back(part.layout->size.canvas);
    levels = std::min<uint32_t>(levels, part.layout->fewest_levels);
  }
  if (const auto& stated = parts.front().index.colour; stated && arrangement == Arrangement::kWhole)
    shape.stated = stated->interlacing;
  shape.pixel_aspect = pixel_aspect_.value_or(pixel_aspect_of(parts.front().index.colour));
  settings.selection.window = window_within(display_area_, settings.selection.window);
  if (settings.selection.reduce > levels) {
    warn_once(concat("reduce is ", settings.selection.reduce, ", but the picture has only ", levels,
                     " levels to discard"));
    settings.selection.reduce = levels;
  }
  hint_.frame_lines = shape.lines();
  if (const Status status = guarded([&] { hint_.forced = parse_override(settings.colour.colorimetry); });
      !status.ok())
    throw NotNegotiated(status.message + ".");
  const std::optional<Colour> picked =
      settings.bands.empty() ? std::nullopt : std::optional(pick_bands(settings.bands, shape.parts.front()));
  const Colour& colour = picked ? *picked : colours_.describe(parts.front(), hint_);
  ++frames_;
  auto found = std::ranges::find_if(choices_, [&](const Choice& choice) {
    return choice.valid && choice.shape == shape && choice.levels == levels && choice.settings == settings &&
           choice.colour == colour;
  });
  if (found == choices_.end()) {
    J2K_DEBUG(element_, "source colours: ", explain_colour(parts.front(), hint_));
    FrameOutput output = choose(shape, levels, colour, settings);
    if (choices_.size() == kMostChoices)
      choices_.erase(std::ranges::min_element(choices_, {}, &Choice::last_use));
    found = choices_.insert(choices_.end(), {std::move(shape), levels, colour, settings, std::move(output)});
  }
  found->last_use = frames_;
  FrameOutput output = found->output;
  std::erase_if(choices_,
                [&](const Choice& choice) { return frames_ - choice.last_use > kChoiceLifetimeFrames; });
  return output;
}

std::optional<GstVideoFieldOrder> OutputPlanner::interlacing(const FrameShape& shape,
                                                             const Selection& selection,
                                                             GstVideoFieldOrder forced) const {
  const bool is_forced = forced != GST_VIDEO_FIELD_ORDER_UNKNOWN;
  // The fields of a segmented frame make a progressive picture.
  if (!is_forced && !says_interlaced(input_caps_.get()) && shape.stated == Interlacing::kNone)
    return std::nullopt;
  if (has_fields(shape.arrangement)) {
    return shape.arrangement == Arrangement::kTopFieldFirst ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                                            : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  }
  // Fields that were coded together do not survive reducing. A window that starts at an odd row swaps them.
  if (selection.reduce > 0) return std::nullopt;
  const GstVideoFieldOrder order =
      is_forced                                        ? forced
      : shape.stated == Interlacing::kTopFieldFirst    ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
      : shape.stated == Interlacing::kBottomFieldFirst ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
                                                       : stated_field_order(input_caps_.get());
  if (selection.window.y % 2 == 0 || order == GST_VIDEO_FIELD_ORDER_UNKNOWN) return order;
  return order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
                                                        : GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
}

FrameOutput OutputPlanner::choose(const FrameShape& shape, uint32_t levels, const Colour& colour,
                                  const PictureSettings& settings) {
  const Rect full = place_parts(shape, colour, {.window = settings.selection.window}).grid.pixels;
  // Parts are reduced one by one, which the caps have no way to say.
  const bool is_automatic =
      settings.auto_reduce && shape.arrangement == Arrangement::kWhole && !colour.has_palette();
  Selection selection = settings.selection;
  if (is_automatic)
    selection.reduce = std::max(selection.reduce, std::min(levels, ask_for_reduction(source_pad_, full)));
  const PlacedFrame placed = place_parts(shape, colour, selection);
  const OutputWish wish{shape,
                        placed,
                        colour,
                        settings,
                        processor_.is_cuda(),
                        processor_.nvmm_memory().is_on_device(),
                        input_caps_.get(),
                        interlacing(shape, selection, settings.field_order),
                        find_named_colour(source_pad_)};
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source_pad_, nullptr));
  std::optional<OutputChoice> choice = choose_output(wish, downstream.get());
  if (!choice) refuse(wish, downstream.get());
  if (choice->scaled && is_automatic) {
    // The consumer then sees only the scaled picture, so its needs say nothing of ours.
    PictureSettings plain = settings;
    plain.auto_reduce = false;
    return choose(shape, levels, colour, plain);
  }
  if (choice->scaled &&
      uint64_t{1} * choice->scaled->width * choice->scaled->height > limits::kDefaultMaxPixels) {
    fail(StatusCode::kTooLarge, "downstream would have it scaled to ", choice->scaled->width, "x",
         choice->scaled->height, ", which is more than ", limits::kDefaultMaxPixels, " pixels");
  }
  check_nothing_is_lost(wish, *choice);
  if (is_automatic && selection.reduce > 0)
    write_reduction(Reduction{full, static_cast<int>(selection.reduce)}.near_origin(), choice->caps.get());
  log_choice(element_, wish, *choice, downstream.get(), selection.reduce);
  if (!choice->mapping.caveat.empty()) warn_once(choice->mapping.caveat);
  assumptions_.post(element_, describe_assumption(colour));
  std::vector<PartOutput> parts = render_parts(wish, *choice, levels);
  uint64_t samples = 0;
  for (const PartOutput& part : parts) {
    for (const ComponentOutput& component : part.rendering->components) samples += component.region.area();
  }
  // Each sample needs at least two bytes of workspace. What cannot fit gets no output buffer either.
  check_memory_cap(2 * samples, memory_cap_);
  // The caps tell a tensor of an automatic reduction, and it then counts in the window's full-size pixels.
  const auto levels_gone = static_cast<int>(selection.reduce);
  const Rect& left = placed.grid.pixels;
  const Rect covered = is_automatic ? full
                                    : Rect{left.x0 << levels_gone, left.y0 << levels_gone,
                                           left.x1 << levels_gone, left.y1 << levels_gone};
  const SourceMeta source = describe_source(
      wish, *choice, covered, place_parts(shape, colour, {.window = display_area_}).grid.pixels);
  return {video_output(std::move(choice->caps), choice->memory), std::move(parts),
          choice->keeps != Keeps::kPicture && !choice->scaled && selection.reduce == 0 &&
              selection.window == Window(),
          source};
}

void OutputPlanner::refuse(const OutputWish& wish, const GstCaps* downstream) const {
  const std::string wanted = caps_text(downstream);
  const auto names = [&](const char* word) { return wanted.find(word) != std::string::npos; };
  const bool is_raw_xyz =
      wish.colour.model == ColourModel::kXyz && wish.settings.xyz_output == XyzOutput::kRaw;
  const bool has_odd_parts = wish.placed.parts_share_row_pairs;
  const char* colour_hint = !names("colorimetry") ? ""
                            : is_raw_xyz ? " (xyz-output=raw gives X'Y'Z', which no colorimetry describes)"
                            : !is_convertible(wish.colour.signal)
                                ? " (its primaries or transfer are not known here; set colorimetry)"
                                : "";
  const char* nvmm_hint =
      !names(kNvmmFeature) ? ""
      : has_deepstream()
          ? " (NVMM takes RGBA, or NV12 and I420 of an even size in BT.601, BT.709 or limited-range BT.2020)"
          : " (NVMM needs DeepStream's libraries, which were not found)";
  throw NotNegotiated(concat(
      "Downstream accepts no format in which this ", wish.placed.grid.pixels.width(), "x",
      wish.placed.grid.pixels.height(), wish.interlacing ? " interlaced" : "", " picture can be written",
      !processor_.is_cuda() && names(kCudaMemoryFeature) ? " (the CPU backend cannot write CUDAMemory)" : "",
      has_odd_parts ? " (its fields or stripes have an odd number of rows, which rules out 4:2:0)" : "",
      colour_hint, nvmm_hint, ". It asks for: ", wanted));
}

std::shared_ptr<const VideoOutput> OutputPlanner::video_output(Mini<GstCaps> caps, OutputMemory kind) const {
  for (const Choice& choice : choices_) {
    if (gst_caps_is_equal(choice.output.video->caps.get(), caps.get())) return choice.output.video;
  }
  auto video = std::make_shared<VideoOutput>();
  if (!gst_video_info_from_caps(&video->info, caps.get()) || video->info.size > G_MAXUINT) {
    fail(StatusCode::kTooLarge, "the picture is too large for a GStreamer video frame; use reduce or a crop");
  }
  const FrameMemory& memory =
      kind == OutputMemory::kNvmm ? processor_.nvmm_memory() : processor_.memory(kind == OutputMemory::kCuda);
  video->pool.emplace(element_, memory, caps.get(), video->info);
  video->caps = std::move(caps);
  video->on_device = memory.is_on_device();
  return video;
}

void OutputPlanner::warn_once(const std::string& text) {
  if (text == last_warning_) return;
  last_warning_ = text;
  GST_ELEMENT_WARNING(element_, STREAM, FORMAT, ("%s", text.c_str()), (nullptr));
}

}  // namespace j2kcuda::gst
