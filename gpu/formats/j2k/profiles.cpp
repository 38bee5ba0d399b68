#include "formats/j2k/profiles.h"

#include <algorithm>
#include <bit>

#include "formats/j2k/markers.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

constexpr int kMostMainLevel = 11;
constexpr int kMostSubLevel = 9;
constexpr std::array<Rect, 3> kImfSizes{{{0, 0, 2048, 1556}, {0, 0, 4096, 3112}, {0, 0, 8192, 6224}}};

bool fits(const Rect& area, const Rect& largest) {
  return area.width() <= largest.x1 && area.height() <= largest.y1;
}

// 2K, 4K or 8K.
int imf_size_class(const Rect& area) {
  return fits(area, kImfSizes[0]) ? 0 : fits(area, kImfSizes[1]) ? 1 : 2;
}

uint64_t bytes_per_frame(uint64_t megabits, FrameRate rate) {
  return rate.frames > 0 ? megabits * 125000 * rate.seconds / rate.frames : 0;
}

double megasamples(const Canvas& canvas, FrameRate rate) {
  double samples = 0;
  for (const Component& c : canvas.components)
    samples += static_cast<double>(canvas.area.subsample(c.dx, c.dy).area());
  return samples * rate.frames / rate.seconds / 1e6;
}

int level_megasamples(int level) { return level <= 4 ? 65 * level : level == 5 ? 520 : 1200 << (level - 6); }
uint64_t broadcast_megabits(int level) { return uint64_t{200} << std::max(level - 3, 0); }
uint64_t imf_megabits(int sub_level) { return sub_level > 0 ? uint64_t{100} << sub_level : 0; }

class Checker {
 public:
  Checker(const Header& header, Profile profile, FrameRate rate)
      : header_(header),
        layout_(*header.layout),
        size_(layout_.size),
        style_(layout_.main_style),
        profile_(profile),
        rate_(rate) {
    main_.components.resize(size_.canvas.components.size());
    const std::vector<MarkerSegment>& segments = header.index.segments;
    apply_coding_segments(
        {segments.begin(),
         std::ranges::find_if(segments, [](const MarkerSegment& s) { return s.tile >= 0; })},
        main_);
  }

  std::vector<std::string> run() {
    check_picture();
    check_coding();
    check_structure();
    profile_ == Profile::kImfHt ? check_ht() : check_rsiz();
    check_caps();
    need(header_.index.damage.empty() && header_.index.has_end_marker, "the codestream must be whole");
    return std::move(broken_);
  }

 private:
  template <class... Parts>
  void need(bool holds, const Parts&... rule) {
    if (!holds) broken_.push_back(concat(rule...));
  }

  [[nodiscard]] uint32_t family() const { return size_.rsiz >> 8; }
  [[nodiscard]] bool is_reversible_imf() const { return profile_ == Profile::kImf && style_.reversible; }

  void check_picture() {
    const Rect& area = size_.canvas.area;
    const std::vector<Component>& components = size_.canvas.components;
    const Rect largest = profile_ == Profile::kDci2k   ? Rect{0, 0, 2048, 1080}
                         : profile_ == Profile::kDci4k ? Rect{0, 0, 4096, 2160}
                                                       : kImfSizes[2];
    need(profile_ == Profile::kBroadcast || fits(area, largest), "the picture must be at most ", largest.x1,
         "x", largest.y1, ", not ", area.width(), "x", area.height());
    need(area.x0 == 0 && area.y0 == 0 && size_.first_tile.x0 == 0 && size_.first_tile.y0 == 0,
         "the picture and the tiles must have no offset");
    const size_t most = profile_ == Profile::kImf || is_cinema(profile_) ? 3 : 4;
    need(is_cinema(profile_) ? components.size() == 3 : components.size() <= most, "there must be ",
         is_cinema(profile_) ? "" : "at most ", most, " components, not ", components.size());
    const int least_depth = is_cinema(profile_) ? 12 : 8;
    const int most_depth = profile_ == Profile::kImf || profile_ == Profile::kImfHt ? 16 : 12;
    const auto wrong = std::ranges::find_if(components, [&](const Component& c) {
      return c.is_signed || c.depth < least_depth || c.depth > most_depth ||
             (profile_ == Profile::kImfHt && c.depth != components[0].depth);
    });
    need(wrong == components.end(), "samples must be unsigned and have ",
         is_cinema(profile_) ? "12" : concat("8 to ", most_depth), " bits",
         profile_ == Profile::kImfHt ? ", the same in all components" : "",
         wrong != components.end() ? concat(", not ", wrong->depth) : "");
    const int chroma_dx = is_cinema(profile_) || components.size() < 3 ? 1 : std::min(components[1].dx, 2);
    bool is_sampled_rightly = true;
    for (size_t c = 0; c < components.size(); ++c)
      is_sampled_rightly &= components[c].dy == 1 && components[c].dx == (c == 1 || c == 2 ? chroma_dx : 1);
    need(is_sampled_rightly, "sampling must be 4:4:4", is_cinema(profile_) ? "" : " or 4:2:2");
  }

  void check_coding() {
    const bool is_ht = profile_ == Profile::kImfHt;
    need((style_.block_style & kHighThroughput) == (is_ht ? kHighThroughput : 0), "the coder must be ",
         is_ht                       ? "ht"
         : profile_ == Profile::kImf ? "classic (imf-ht is the profile for HT)"
                                     : "classic");
    need((style_.block_style & ~kHighThroughput) == 0, "code-blocks must have no mode switch");
    const int width = 1 << style_.block_width_log2;
    const int height = 1 << style_.block_height_log2;
    const bool may_vary = is_ht || profile_ == Profile::kBroadcast;
    need(width >= 32 && height >= 32 && width <= (may_vary ? 128 : 32) && height <= (may_vary ? 64 : 32),
         "code-blocks must be ", may_vary ? "32 to 128 wide and 32 to 64 high" : "32x32", ", not ", width,
         "x", height);
    int most = most_levels(profile_, profile_ == Profile::kImf && family() >= 4 && family() <= 9
                                         ? kImfSizes[(family() - 4) % 3]
                                         : size_.canvas.area);
    // The standard's table starts at tiles of 1024, and real tracks of narrower pictures have 5 levels.
    if (is_reversible_imf() && size_.first_tile.x1 >= 1024)
      most = std::min(most, most_reversible_imf_levels(size_.first_tile.x1));
    need(style_.levels >= (is_cinema(profile_) ? most : 1) && style_.levels <= most, "there must be ",
         is_cinema(profile_) ? "" : "1 to ", most, " wavelet levels, not ", style_.levels);
    bool has_right_precincts = true;
    for (int r = 0; r <= style_.levels; ++r)
      has_right_precincts &= style_.precinct_sizes[r] == (r == 0 ? 0x77 : 0x88);
    need(has_right_precincts, "precincts must be 256x256, and 128x128 at the lowest resolution");
    need(main_.layers == 1, "there must be 1 layer, not ", main_.layers);
    need(main_.order == Progression::kCprl || (is_ht && main_.order == Progression::kRpcl),
         "the progression must be ", is_ht ? "RPCL or " : "", "CPRL");
    need(std::ranges::all_of(main_.components,
                             [&](const ComponentCoding& c) { return c.style == style_ && c.roi_shift == 0; }),
         "all components must be coded alike, with no region of interest");
    if (!is_cinema(profile_)) return;
    need(!layout_.main_uses_sop && !layout_.main_uses_eph && !header_.index.has_packet_lengths,
         "there must be no SOP, EPH, PLT or PLM markers");
    need(profile_ != Profile::kDci4k || size_.canvas.area.width() > 2048,
         "the picture must be more than 2048 wide, not ", size_.canvas.area.width());
    need(!style_.reversible && main_.component_transform,
         "the 9/7 wavelet and the component transform must be used");
    const int guard_bits = profile_ == Profile::kDci2k ? 1 : 2;
    const auto wrong = std::ranges::find_if(
        main_.components, [&](const ComponentCoding& c) { return c.quantisation.guard_bits != guard_bits; });
    if (wrong != main_.components.end())
      need(false, "the number of guard bits must be ", guard_bits, ", not ", wrong->quantisation.guard_bits);
  }

  void check_structure() {
    const CodestreamIndex& index = header_.index;
    const Rect& tile = size_.first_tile;
    const bool is_imf_tiling = is_reversible_imf() &&
                               tile.y1 == std::min(tile.x1, std::max(tile.y1, size_.canvas.area.y1)) &&
                               std::has_single_bit<uint64_t>(tile.x1) && tile.x1 >= 1024 &&
                               tile.x1 <= 1024 << imf_size_class(size_.canvas.area);
    const bool is_broadcast_tiling = profile_ == Profile::kBroadcast && family() >= 2 && size_.tiles() == 4;
    need(size_.tiles() == 1 || is_imf_tiling || is_broadcast_tiling, "there must be one tile",
         is_reversible_imf() ? concat(", or square tiles of a power of two from 1024 to ",
                                      1024 << imf_size_class(size_.canvas.area))
                             : "",
         profile_ == Profile::kBroadcast ? " or four" : "", ", not ", size_.tiles());
    const size_t parts = size_.tiles() * main_.components.size() * (profile_ == Profile::kDci4k ? 2 : 1);
    need(profile_ == Profile::kImfHt || index.tile_parts.size() == parts, "there must be ", parts,
         " tile-parts, not ", index.tile_parts.size());
    need(index.has_tile_part_lengths, "there must be a TLM marker segment");
    need(std::ranges::none_of(index.tile_parts, &TilePart::has_packed_headers),
         "there must be no PPM or PPT");
    need(index.segments.back().tile == MarkerSegment::kMainHeader,
         "coding and quantisation markers must be in the main header only");
    if (profile_ != Profile::kDci4k) return need(main_.changes.empty(), "there must be no POC");
    const std::vector<ProgressionVolume> right{
        {0, style_.levels, 0, 3, 1, Progression::kCprl},
        {style_.levels, style_.levels + 1, 0, 3, 1, Progression::kCprl}};
    need(main_.changes == right, "a POC must put the highest resolution after all others, both in CPRL");
  }

  void check_rsiz() {
    const uint32_t rsiz = size_.rsiz;
    if (is_cinema(profile_)) {
      const uint32_t right = profile_ == Profile::kDci2k ? 3 : 4;
      return need(rsiz == right, "Rsiz must be ", right, ", not 0x", Hex{rsiz});
    }
    const bool is_imf = profile_ == Profile::kImf;
    const auto level = static_cast<int>(rsiz & 15);
    const auto sub_level = static_cast<int>(rsiz >> 4 & 15);
    if (family() < (is_imf ? 4 : 1) || family() > (is_imf ? 9 : 3) || level > kMostMainLevel) {
      return need(false, "Rsiz must name ", is_imf ? "an IMF" : "a broadcast",
                  " profile and level, and is 0x", Hex{rsiz});
    }
    const bool reversible = is_imf ? family() >= 7 : family() == 3;
    need(style_.reversible == reversible, "for this Rsiz the wavelet must be ", reversible ? "5/3" : "9/7");
    need(!is_imf || fits(size_.canvas.area, kImfSizes[(family() - 4) % 3]),
         "the picture must fit the size that Rsiz names");
    need(sub_level <= (is_imf ? std::max(1, level - 2) : 0) || (is_imf && level == 0), "sub-level ",
         sub_level, " is too high for level ", level);
    need(level == 0 || megasamples(size_.canvas, rate_) <= level_megasamples(level), "level ", level,
         " allows ", level_megasamples(level), " million samples a second, not ",
         megasamples(size_.canvas, rate_));
  }

  void check_ht() {
    const auto cap = std::ranges::find(header_.index.segments, kCap, &MarkerSegment::marker);
    const bool has_cap = cap != header_.index.segments.end() && cap->body.size() == 6;
    need((size_.rsiz & kHtRsiz) != 0 && has_cap, "Rsiz and CAP must name Part 15 alone");
    if (!has_cap) return;
    need(cap->body[4] >> 4 == 0,
         "CAP must promise HT blocks only, with one HT set each and no region of interest");
    const int depth = size_.canvas.components[0].depth;
    const int transform = main_.component_transform ? 1 : 0;
    const int most = depth + 1 +
                     (style_.reversible ? 2 + transform + (style_.levels > 5 ? 1 : 0)
                      : depth > 10      ? transform
                                        : 0);
    need((cap->body[5] & 31) + 8 <= most, "CAP's bound on magnitudes must be at most ", most, ", not ",
         (cap->body[5] & 31) + 8);
  }

  void check_caps() {
    const ByteCaps caps = profile_caps(profile_, size_.rsiz, rate_);
    const size_t bytes = header_.boxes.codestream.size();
    need(caps.frame == 0 || bytes <= caps.frame, "the frame may have ", caps.frame, " bytes, not ", bytes);
    // At 4K each component has two tile-parts, and the cap holds for each by itself.
    const std::vector<TilePart>& parts = header_.index.tile_parts;
    for (size_t i = 0; i < std::min<size_t>(parts.size(), 6) && caps.component > 0 && parts.size() % 3 == 0;
         ++i) {
      need(parts[i].length <= caps.component, i < 3 ? "" : "the 4K tile-part of ", "component ", i % 3,
           " may have ", caps.component, " bytes, not ", parts[i].length);
    }
  }

  const Header& header_;
  const Layout& layout_;
  const ImageSize& size_;
  const CodingStyle& style_;
  const Profile profile_;
  const FrameRate rate_;
  TileCoding main_;
  std::vector<std::string> broken_;
};

}  // namespace

Profile profile_of(uint32_t rsiz) {
  if (rsiz == 3 || rsiz == 4) return rsiz == 3 ? Profile::kDci2k : Profile::kDci4k;
  const uint32_t family = rsiz >> 8;
  return family < 1 || family > 9 ? Profile::kNone : family <= 3 ? Profile::kBroadcast : Profile::kImf;
}

int most_levels(Profile profile, const Rect& area) {
  if (profile == Profile::kImf) return 5 + imf_size_class(area);
  if (profile == Profile::kImfHt)
    return std::max(area.width(), area.height()) <= 2048   ? 5
           : std::max(area.width(), area.height()) <= 4096 ? 6
                                                           : 7;
  return profile == Profile::kDci4k ? 6 : 5;
}

uint32_t choose_rsiz(Profile profile, const Canvas& canvas, bool reversible, FrameRate rate,
                     uint64_t max_bytes) {
  if (is_cinema(profile)) return profile == Profile::kDci2k ? 3 : 4;
  if (profile != Profile::kImf && profile != Profile::kBroadcast) return 0;
  const bool is_imf = profile == Profile::kImf;
  int level = 1;
  while (level <= kMostMainLevel && (level_megasamples(level) < megasamples(canvas, rate) ||
                                     (!is_imf && level < kMostMainLevel &&
                                      bytes_per_frame(broadcast_megabits(level), rate) < max_bytes))) {
    ++level;
  }
  if (level > kMostMainLevel)
    fail(StatusCode::kBadArgument,
         "no level of the profile allows so many samples a second; lower the size or the frame rate");
  if (!is_imf) return 0x100 | level;
  int sub_level = max_bytes > 0 ? 1 : 0;
  while (sub_level > 0 && bytes_per_frame(imf_megabits(sub_level), rate) < max_bytes)
    sub_level = (sub_level + 1) % (kMostSubLevel + 1);
  return (4 + imf_size_class(canvas.area) + (reversible ? 3 : 0)) << 8 | sub_level << 4 |
         (sub_level > 1 ? std::max(level, sub_level + 2) : level);
}

ByteCaps profile_caps(Profile profile, uint32_t rsiz, FrameRate rate) {
  // Below 24 frames a second the caps of that rate still hold.
  const FrameRate cinema_rate = rate.frames < uint64_t{24} * rate.seconds ? FrameRate{24, 1} : rate;
  if (is_cinema(profile)) return {bytes_per_frame(250, cinema_rate), bytes_per_frame(200, cinema_rate)};
  if (profile == Profile::kImf)
    return {bytes_per_frame(imf_megabits(static_cast<int>(rsiz >> 4 & 15)), rate)};
  const auto level = static_cast<int>(rsiz & 15);
  return {profile == Profile::kBroadcast && level > 0 && (rsiz >> 8 != 3 || level < 7)
              ? bytes_per_frame(broadcast_megabits(level), rate)
              : 0};
}

std::vector<std::string> broken_rules(const Header& header, Profile profile, FrameRate rate) {
  return profile == Profile::kNone ? std::vector<std::string>() : Checker(header, profile, rate).run();
}

}  // namespace j2kcuda
