#include "output_planner.h"

#include <algorithm>

#include "output_choice.h"
#include "reduction.h"
#include "runtime/error.h"
#include "video_formats.h"

namespace j2kcuda::gst {
namespace {

// A choice and the buffers in its pool are dropped when they have gone unused this long.
constexpr size_t kMostChoices = 8;
constexpr uint64_t kChoiceLifetimeFrames = 64;

}  // namespace

OutputPlanner::OutputPlanner(GstElement* element, GstPad* source_pad, const Backend& backend,
                             uint64_t memory_cap)
    : element_(element), source_pad_(source_pad), backend_(backend), memory_cap_(memory_cap) {}

void OutputPlanner::set_input_caps(GstCaps* caps) {
  input_caps_.reset(gst_structure_copy(gst_caps_get_structure(caps, 0)));
  hint_ = read_colour_hint(input_caps_.get());
  forget_choices();
}

void OutputPlanner::forget_choices() {
  for (Choice& choice : choices_) choice.valid = false;
}

FrameOutput OutputPlanner::plan(const Header& header, PictureSettings settings) {
  const Canvas& canvas = header.layout->size.canvas;
  const auto levels = static_cast<uint32_t>(header.layout->fewest_levels);
  if (settings.selection.reduce > levels) {
    warn_once(concat("reduce is ", settings.selection.reduce, ", but the picture has only ", levels,
                     " levels to discard"));
    settings.selection.reduce = levels;
  }
  Colour colour = describe_colour(header, hint_);
  ++frames_;
  auto found = std::ranges::find_if(choices_, [&](const Choice& choice) {
    return choice.valid && choice.canvas == canvas && choice.levels == levels &&
           choice.settings == settings && choice.colour == colour;
  });
  if (found == choices_.end()) {
    FrameOutput output = choose(canvas, levels, colour, settings);
    if (choices_.size() == kMostChoices)
      choices_.erase(std::ranges::min_element(choices_, {}, &Choice::last_use));
    found = choices_.insert(choices_.end(), {canvas, levels, std::move(colour), settings, std::move(output)});
  }
  found->last_use = frames_;
  FrameOutput output = found->output;
  std::erase_if(choices_,
                [&](const Choice& choice) { return frames_ - choice.last_use > kChoiceLifetimeFrames; });
  return output;
}

FrameOutput OutputPlanner::choose(const Canvas& canvas, uint32_t levels, const Colour& colour,
                                  PictureSettings settings) {
  const Rect full = select_pixels(canvas, colour, {.window = settings.selection.window}).pixels;
  uint32_t& reduce = settings.selection.reduce;
  if (settings.auto_reduce) reduce = std::max(reduce, std::min(levels, ask_for_reduction(source_pad_, full)));
  const OutputWish wish{canvas,
                        colour,
                        select_pixels(canvas, colour, settings.selection),
                        settings.xyz(),
                        settings.apply_icc,
                        backend_.is_cuda(),
                        input_caps_.get()};
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source_pad_, nullptr));
  std::optional<OutputChoice> choice = choose_output(wish, downstream.get());
  if (!choice) {
    const std::string wanted = take_string(gst_caps_to_string(downstream.get()));
    const bool needs_gpu = !backend_.is_cuda() && wanted.find(kCudaMemoryFeature) != std::string::npos;
    throw NotNegotiated(concat("Downstream accepts no format in which this ", wish.grid.pixels.width(), "x",
                               wish.grid.pixels.height(), " picture can be written",
                               needs_gpu ? " (the CPU backend cannot write CUDAMemory)" : "",
                               ". It asks for: ", wanted));
  }
  if (settings.auto_reduce && reduce > 0)
    write_reduction(Reduction{full, static_cast<int>(reduce)}.near_origin(), choice->caps.get());
  if (!choice->mapping.caveat.empty()) warn_once(choice->mapping.caveat);
  auto rendering = std::make_shared<Rendering>(
      render_pixels(canvas, colour, choice->mapping, settings.selection, choice->format));
  // Each sample needs at least two bytes of workspace. What cannot fit gets no output buffer either.
  uint64_t samples = 0;
  for (const ComponentOutput& component : rendering->components) samples += component.region.area();
  check_memory_cap(2 * samples, memory_cap_);
  return {video_output(std::move(choice->caps), choice->on_device), std::move(rendering)};
}

std::shared_ptr<const VideoOutput> OutputPlanner::video_output(Mini<GstCaps> caps, bool on_device) const {
  for (const Choice& choice : choices_) {
    if (gst_caps_is_equal(choice.output.video->caps.get(), caps.get())) return choice.output.video;
  }
  auto video = std::make_shared<VideoOutput>();
  if (!gst_video_info_from_caps(&video->info, caps.get()) || video->info.size > G_MAXUINT) {
    fail(StatusCode::kTooLarge, "the picture is too large for a GStreamer video frame; use reduce or a crop");
  }
  video->pool = backend_.make_pool(caps.get(), video->info, on_device);
  video->caps = std::move(caps);
  video->on_device = on_device;
  return video;
}

void OutputPlanner::warn_once(const std::string& text) {
  if (text == last_warning_) return;
  last_warning_ = text;
  GST_ELEMENT_WARNING(element_, STREAM, FORMAT, ("%s", text.c_str()), (nullptr));
}

}  // namespace j2kcuda::gst
