// Boxes, markers, packets and colour, the plans made of them, and the transcoder's rewriting of headers.
// A small picture is also decoded, which shows that its plan stays within its memory.
#pragma once

#include <deque>

#include "formats/j2k/header_reading.h"
#include "formats/j2k/metadata_boxes.h"
#include "formats/j2k/profiles.h"
#include "formats/j2k/recoded_form.h"
#include "fuzz/checks.h"
#include "jobs/decode/decode_plan.h"
#include "stages/bands/band_rendering.h"
#include "stages/transform/synthesis.h"

namespace j2kcuda::fuzz::codestream_target {

constexpr uint64_t kMostPixels = 1 << 20;
constexpr uint64_t kMostPlanningBytes = 1 << 17;
constexpr uint64_t kMostDecodedSamples = 1 << 11;
constexpr uint64_t kMostWorkspaceBytes = 1 << 22;

inline Rendering render(const Header& header, const CodestreamChoices& choices) {
  const Canvas& canvas = header.layout->size.canvas;
  const auto& [x, y, width, height] = choices.window;
  const Selection selection{choices.reduce, choices.layers, {x, y, width, height}};
  check_reduction(*header.layout, selection);
  const int kind = choices.output & 3;
  const bool is_wide = (choices.output & 4) != 0;
  const bool option = (choices.output & 8) != 0;
  if ((choices.output & 16) != 0) {
    const std::vector<int> picks = kind == 0 ? std::vector<int>() : std::vector{kind, 0};
    return render_bands(canvas, {canvas, declared_bands(header), picks, selection}, selection,
                        is_wide ? 4 : 1, option);
  }
  if (kind == 0) return render_components(canvas, selection, is_wide ? 4 : 1, option);
  require(orientation_of(header) <= 8 && copy_metadata_boxes(header.boxes).size() <=
                                             header.boxes.leading.size() + header.boxes.trailing.size(),
          "metadata stays within its bounds");
  const Colour colour = describe_colour(header);
  PixelFormat format =
      interleaved_format(kind == 1 ? ColourModel::kRgb : ColourModel::kGrey, option, is_wide ? 16 : 8);
  if (kind == 3) {
    const int dy = option ? 1 : 2;
    format = {.model = ColourModel::kYcbcr,
              .signal = {.matrix = Signal::kMatrixBt601, .full_range = is_wide},
              .colours = {{.plane = 0}, {.plane = 1, .dx = 2, .dy = dy}, {.plane = 2, .dx = 2, .dy = dy}}};
  }
  return render_pixels(canvas, colour, map_colours(colour, {}), selection, {format});
}

inline void decode(const Header& header, const CodestreamChoices& choices) {
  DecodeRequest request{header, std::make_shared<Rendering>(render(header, choices))};
  DecodePlan plan;
  plan.build(request, false);
  const Canvas& canvas = header.layout->size.canvas;
  if (canvas.area.area() * canvas.components.size() <= kMostDecodedSamples &&
      plan.needs().workspace_bytes <= kMostWorkspaceBytes) {
    std::deque<ExactMemory> planes;
    for (const auto& [row_bytes, rows] : request.rendering->planes)
      request.surface.planes.push_back({planes.emplace_back(row_bytes * rows).data(), row_bytes});
    const ExactMemory memory(plan.needs().workspace_bytes);
    uint32_t fault_flag = 0;
    plan.write(request, memory.data(), memory.data(), &fault_flag);
    const Workspace frame(memory.data());
    decode_blocks_on_host(frame);
    synthesize_on_host(frame);
    if (request.rendering->conversion)
      convert_on_host(Workspace(frame.at<uint8_t>(plan.conversion_offset())));
    if (request.rendering->bands) copy_bands_on_host(Workspace(frame.at<uint8_t>(plan.bands_offset())));
    plan.read_faults(frame);
  }
  if (const Status verdict = plan.verdict(*header.layout); !verdict.ok()) check_message(verdict.message);
}

inline void rewrite(const Header& header, const CodestreamChoices& choices) {
  const auto container = static_cast<Container>(choices.container % 3);
  const Coder coder = choices.container / 3 % 2 == 0 ? Coder::kHt : Coder::kClassic;
  HeaderReader layouts;
  if (is_coded_with(*header.layout, coder)) {
    rewrap(header, Wrapping(header, {}, header.layout, container));
  } else {
    const RecodedForm form(header, {}, {coder, 0, container}, layouts);
    require(form.layout->blocks == header.layout->blocks, "a transcoded picture keeps its code-blocks");
  }
}

// With its tile-parts' bodies added, a sound file that was read without them is whole.
inline void read_in_part(Bytes file, const Header& header) {
  std::vector<uint8_t> copy(file.size(), 0xA5);
  read_all_but_bodies(MemorySource(file), copy);
  for (const TilePart& part : header.index.tile_parts) {
    if (!part.body.empty()) std::ranges::copy(part.body, copy.begin() + (part.body.data() - file.data()));
  }
  require(!header.index.damage.empty() || std::ranges::equal(copy, file), "only bodies are skipped");
}

inline bool run(Bytes bytes) {
  const Input<CodestreamChoices> input(bytes);
  Header header;
  if (!attempt([&] { header = HeaderReader().read(input.data, kMostPixels); })) return true;
  if (header.layout->planning_bytes() > kMostPlanningBytes) return false;
  attempt([&] { read_in_part(input.data, header); });
  attempt([&] { decode(header, input.choices); });
  attempt([&] { rewrite(header, input.choices); });
  const auto profile = static_cast<Profile>(input.choices.profile % kProfileNames.size());
  const FrameRate rate{static_cast<uint32_t>(input.choices.profile / kProfileNames.size() * 6)};
  std::ranges::for_each(broken_rules(header, profile, rate), check_message);
  return true;
}

}  // namespace j2kcuda::fuzz::codestream_target
