#include "stages/image/conversion_plan.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "runtime/arena.h"
#include "stages/image/conversion_colours.h"
#include "stages/image/picture_axis.h"

namespace j2kcuda {
namespace {

constexpr int kWordDepth = 16;
// What resampled values keep ahead of a curve. A display's curve is so steep at the edge of its gamut that it
// makes two code values at 8 bits of the last of 16. It is the most that `nearest_multiple` gives.
constexpr int kFineDepth = 23;

std::optional<int> field_of(Scan scan) {
  if (scan != Scan::kTopField && scan != Scan::kBottomField) return std::nullopt;
  return scan == Scan::kTopField ? 0 : 1;
}

int64_t rows_in_field(int64_t rows, int field) { return (rows - field + 1) / 2; }

}  // namespace

class ConversionPlan::Builder {
 public:
  Builder(ConversionPlan& plan, const SourcePicture& source, const ColourMapping& mapping,
          const RawFormat& target, const std::optional<Scaling>& scaling)
      : plan_(plan), source_(source), mapping_(mapping), target_(target), scaling_(scaling) {
    plan.upload_.resize(sizeof(ConversionTables));
  }

  void build() {
    const PictureAxis across = axis(0);
    const PictureAxis down = axis(1);
    std::vector<Working> channels;
    for (const SourceChannel& colour : source_.colours) channels.push_back(open(colour, across, down));
    if (source_.alpha) channels.push_back(open(*source_.alpha, across, down));
    curves_ = append(mapping_.curves);
    gains_ = append(mapping_.gains);
    lattice_ = append(mapping_.lattice.colours);
    const Rect whole{0, 0, target_.width, target_.height};
    if (goes_by_field(channels, down)) {
      for (const int field : {0, 1}) add_field(channels, across, down, field);
    } else {
      add_conversion(channels, across, down, scaling_ ? scaling_->content : whole, 0, 1);
    }
    std::memcpy(plan_.upload_.data(), &tables_, sizeof tables_);
    plan_.scratch_bytes_ = scratch_.end();
  }

 private:
  // A channel on its way to the last pass.
  struct Working {
    Source source;
    Rows rows;
    SampleLine across;
    SampleLine down;
    int depth;  // Of the channel's code values.
    double gain;
  };

  [[nodiscard]] PictureAxis axis(int which) const {
    const SamplePlace& chroma = target_.pixels.colours.back();
    const Rect& pixels = source_.pixels;
    const bool is_ycbcr =
        mapping_.model == ColourModel::kYcbcr && mapping_.is_linear() && !source_.premultiplied;
    if (which == 0) {
      return {pixels.x0,
              pixels.width(),
              target_.width,
              chroma.dx == 2,
              chroma.dx == 2 && is_ycbcr,
              source_.siting.is_cosited_across,
              target_.siting.is_cosited_across,
              source_.levels,
              std::nullopt,
              scaling_ ? std::optional(scaling_->across) : std::nullopt};
    }
    return {pixels.y0,
            pixels.height(),
            target_.height,
            chroma.dy == 2,
            chroma.dy == 2 && is_ycbcr,
            source_.siting.is_cosited_down,
            target_.siting.is_cosited_down,
            source_.levels,
            field_of(source_.scan),
            scaling_ ? std::optional(scaling_->down) : std::nullopt};
  }

  template <class T>
  uint64_t append(const std::vector<T>& table) {
    const size_t offset = round_up<size_t>(plan_.upload_.size(), kTableAlignment);
    plan_.upload_.resize(round_up<size_t>(offset + table.size() * sizeof(T), kTableAlignment));
    std::ranges::copy(table, reinterpret_cast<T*>(plan_.upload_.data() + offset));
    return offset;
  }

  // Channels on one grid share their filters.
  Filter append(FilterWeights weights) {
    for (const auto& [earlier, filter] : filters_) {
      if (earlier.firsts == weights.firsts && earlier.weights == weights.weights) return filter;
    }
    const Filter filter{append(weights.firsts), append(weights.weights), weights.taps};
    return filters_.emplace_back(std::move(weights), filter).second;
  }

  // `place` is a Source or a Target in the tables.
  template <class Place>
  void set(Place& place, const Place& value, const Rows& rows) {
    static_assert(offsetof(Place, data) == offsetof(Address, data) &&
                  offsetof(Place, pitch) == offsetof(Address, pitch));
    place = value;
    plan_.bindings_.emplace_back(reinterpret_cast<uint8_t*>(&place) - reinterpret_cast<uint8_t*>(&tables_),
                                 rows);
  }

  // Gives the channel a plane of words of that depth in scratch memory, which `to` writes.
  void move_to_scratch(Working& channel, int depth, Target& to) {
    const int bytes = depth > kWordDepth ? 4 : 2;
    const auto pitch = round_up<int64_t>(bytes * channel.across.count, 2 * kRowAlignment);
    channel.rows = {Memory::kScratch, 0,
                    static_cast<int64_t>(scratch_.take(pitch * channel.down.count, kAlignment)), pitch};
    channel.source = {nullptr, 0, bytes, bytes, 0, depth};
    set(to, {.step = bytes}, channel.rows);
  }

  Working open(const SourceChannel& from, const PictureAxis& across, const PictureAxis& down) {
    const SamplePlace& place = from.place;
    const Rect& held = from.samples;
    // What has more bits than a word is taken for a word's full range.
    const double gain =
        from.depth > kWordDepth ? (std::exp2(kWordDepth) - 1) / (std::exp2(from.depth) - 1) : 1;
    Working channel{{nullptr, 0, place.step, from.bytes, place.shift, place.depth},
                    {Memory::kInput, place.plane, place.offset},
                    {0, 1},
                    {0, 1},
                    from.depth,
                    gain};
    if (!held.empty()) {
      channel.across = across.needed({held.x0, held.width(), place.dx}, source_.repeats_chroma);
      channel.down = down.needed({held.y0, held.height(), place.dy}, source_.repeats_chroma);
    }
    const auto [x, columns, dx] = channel.across;
    const auto [y, rows, dy] = channel.down;
    plan_.reads_.push_back(held.empty() ? Rect() : Rect{x, y, x + columns, y + rows});
    if (from.palette.empty() && !held.empty()) return channel;

    std::vector<uint16_t> palette;
    for (const uint32_t entry : held.empty() ? std::vector{1U << (from.depth - 1)} : from.palette)
      palette.push_back(static_cast<uint16_t>(std::lround(entry * gain)));
    Lookup& lookup = tables_.lookups[tables_.lookup_count++];
    lookup = {.width = static_cast<int32_t>(columns),
              .height = static_cast<int32_t>(rows),
              .palette = {append(palette), static_cast<uint32_t>(palette.size())}};
    if (!held.empty()) set(lookup.from, channel.source, channel.rows);
    move_to_scratch(channel, std::min(from.depth, kWordDepth), lookup.to);
    return channel;
  }

  // Fields must not be mixed where rows are.
  [[nodiscard]] bool goes_by_field(const std::vector<Working>& channels, const PictureAxis& down) const {
    const auto is_subsampled = [](const Working& channel) { return channel.down.spacing > 1; };
    const auto has_two_rows = [](const Working& channel) { return channel.down.count >= 2; };
    return source_.scan == Scan::kInterlaced && down.pixels >= 4 && down.outputs >= 4 &&
           std::ranges::all_of(channels, has_two_rows) &&
           (down.scaling || down.is_halved || std::ranges::any_of(channels, is_subsampled));
  }

  void add_field(std::vector<Working> channels, const PictureAxis& across, PictureAxis down, int field) {
    for (Working& channel : channels) {
      channel.rows.first = field;
      channel.rows.step = 2;
      channel.down = {0, rows_in_field(channel.down.count, field), channel.down.spacing};
    }
    down.outputs = static_cast<int>(rows_in_field(down.outputs, field));
    Rect content{0, 0, across.outputs, down.outputs};
    if (scaling_) {
      const Scaling own = scaling_->of_rows(field, down.first_pixel + field, 2);
      content = own.content;
      down.scaling = own.down;
    }
    down.first_pixel = 0;
    down.pixels = rows_in_field(down.pixels, field);
    down.field = field;
    add_conversion(std::move(channels), across, down, content, field, 2);
  }

  // Brings a channel to a grid of the target, unless it is there.
  void resample(Working& channel, const PictureAxis& across, const PictureAxis& down, int dx, int dy) {
    if (channel.across.spacing == dx && channel.down.spacing == dy && across.is_covered_by(channel.across) &&
        down.is_covered_by(channel.down) && (dx == 1 || across.keeps(dx)) && (dy == 1 || down.keeps(dy))) {
      return;
    }
    FilterWeights columns = across.weigh(channel.across, dx, source_.repeats_chroma);
    // A warp's first run starts at a multiple of 8.
    const auto fits = [&](size_t span) {
      for (size_t i = 0; i < columns.firsts.size(); i += span) {
        const int last = columns.firsts[std::min(i + span, columns.firsts.size()) - 1];
        if (last + columns.taps - columns.firsts[i] / 8 * 8 > kResampledColumns) return false;
      }
      return true;
    };
    int span = kResampledColumns;
    while (span > kWarpSize && !fits(span)) span -= kWarpSize;
    const int depth = mapping_.is_linear() && !source_.premultiplied ? kWordDepth : kFineDepth;
    Resampling& task = tables_.resamplings[tables_.resampling_count++];
    task = {
        .columns = static_cast<int32_t>(channel.across.count),
        .width = static_cast<int32_t>(ceil_div(across.outputs, dx)),
        .height = static_cast<int32_t>(ceil_div(down.outputs, dy)),
        .gain = 1U << (depth - channel.source.depth),
        .across = append(std::move(columns)),
        .down = append(down.weigh(channel.down, dy, source_.repeats_chroma)),
        .span = span,
        .wanted = {static_cast<int32_t>(std::max<int64_t>(content_.x0 / dx - 1, 0)),
                   static_cast<int32_t>(std::max<int64_t>(content_.y0 / dy - 1, 0)),
                   static_cast<int32_t>(content_.x1 / dx + 2), static_cast<int32_t>(content_.y1 / dy + 2)}};
    set(task.from, channel.source, channel.rows);
    channel.across = {0, task.width, dx};
    channel.down = {0, task.height, dy};
    channel.gain *= task.gain;
    move_to_scratch(channel, depth, task.to);
  }

  // The last pass interpolates 4:2:2 and 4:2:0 that start with the picture. All else is resampled.
  void place_chroma(std::vector<Working>& channels, const PictureAxis& across, const PictureAxis& down,
                    Conversion& conversion) {
    const bool has_chroma = source_.colours.size() >= 3;
    int dx = has_chroma ? channels[1].across.spacing : 1;
    int dy = has_chroma ? channels[1].down.spacing : 1;
    const auto is_usual = [&](const Working& channel) {
      return channel.across.spacing == dx && channel.down.spacing == dy &&
             across.is_covered_by(channel.across) && down.is_covered_by(channel.down);
    };
    const bool is_read = has_chroma && dx <= 2 && dy <= dx && is_usual(channels[1]) && is_usual(channels[2]);
    if (!is_read) {
      dx = across.may_keep_chroma ? 2 : 1;
      dy = down.may_keep_chroma ? 2 : 1;
    }
    for (int c = 0; c < std::ssize(channels); ++c) {
      const bool is_chroma = has_chroma && SampledPicture::is_chroma(c);
      if (!is_chroma || !is_read) resample(channels[c], across, down, is_chroma ? dx : 1, is_chroma ? dy : 1);
    }
    const bool keeps_across = is_read ? across.keeps(dx) : dx == 2;
    const bool keeps_down = is_read ? down.keeps(dy) : dy == 2;
    const auto site = [&](const PictureAxis& line, int spacing, bool is_kept) {
      const bool repeats = spacing == 1 || is_kept || (source_.repeats_chroma && !line.is_halved);
      return repeats ? std::nullopt : std::optional(line.site(2));
    };
    conversion.picture = {across.outputs,
                          down.outputs,
                          source_.alpha ? 4 : 3,
                          dx / 2,
                          dy / 2,
                          static_cast<int32_t>(channels[has_chroma ? 1 : 0].down.count - 1),
                          ChromaBlend::of(site(across, dx, keeps_across), site(down, dy, keeps_down))};
    across.set_filter(keeps_across, conversion.across);
    down.set_filter(keeps_down, conversion.down);
  }

  void add_conversion(std::vector<Working> channels, const PictureAxis& across, const PictureAxis& down,
                      const Rect& content, int first_row, int row_step) {
    Conversion& conversion = tables_.conversions[tables_.conversion_count++];
    content_ = content;
    place_chroma(channels, across, down, conversion);
    std::array<double, kMaxColours> gains{1, 1, 1, 1};
    for (size_t c = 0; c < std::max<size_t>(source_.colours.size(), 3); ++c) {
      const Working& channel = channels[c % source_.colours.size()];
      set(c < 3 ? conversion.picture.components[c] : conversion.black, channel.source, channel.rows);
      gains[c] = channel.gain;
    }
    if (source_.alpha) {
      const Working& alpha = channels.back();
      set(conversion.picture.components[3], alpha.source, alpha.rows);
      conversion.alpha_scale = static_cast<float>(1 / (alpha.gain * (std::exp2(alpha.depth) - 1)));
      conversion.premultiplied = source_.premultiplied;
    }
    set_colour_steps(mapping_, gains, target_.pixels, conversion);
    for (size_t c = 0; c < 3; ++c)
      conversion.curves[c] =
          curves_ + (mapping_.curves.size() > kCurveChords ? c * kCurveChords * sizeof(Chord) : 0);
    conversion.gains = gains_;
    conversion.lattice = lattice_;
    conversion.has_borders = content != Rect{0, 0, across.outputs, down.outputs};
    conversion.content = {static_cast<int32_t>(content.x0), static_cast<int32_t>(content.y0),
                          content.x1 < across.outputs ? static_cast<int32_t>(content.x1) : INT_MAX,
                          static_cast<int32_t>(content.y1)};
    set_targets(first_row, row_step, conversion);
  }

  void set_targets(int first_row, int row_step, Conversion& conversion) {
    const PixelFormat& format = target_.pixels;
    const SamplePlace& chroma = format.colours.back();
    conversion.bytes = format.bytes;
    conversion.chroma_shift_x = chroma.dx / 2;
    conversion.chroma_shift_y = chroma.dy / 2;
    conversion.chroma_rows =
        static_cast<int32_t>(ceil_div(ceil_div(target_.height, chroma.dy) - first_row, row_step));
    const auto add = [&](int c, const SamplePlace& place) {
      set(conversion.targets[c],
          {nullptr, 0, place.step, place.shift, 8 * place.offset + place.shift, (1U << place.depth) - 1},
          {Memory::kOutput, place.plane, place.offset, 0, first_row, row_step});
    };
    for (int c = 0; c < std::ssize(format.colours); ++c) add(c, format.colours[c]);
    if (format.alpha) add(3, *format.alpha);
    const int step = format.colours.front().step;
    conversion.packing = step == format.bytes && step <= 2 ? Packing::kPlanes
                         : format.colours.size() == 1      ? Packing::kScattered
                         : step == 3                       ? Packing::kThreeBytes
                         : step == 4                       ? Packing::kFourBytes
                         : step == 8                       ? Packing::kEightBytes
                                                           : Packing::kScattered;
  }

  ConversionPlan& plan_;
  const SourcePicture& source_;
  const ColourMapping& mapping_;
  const RawFormat& target_;
  const std::optional<Scaling>& scaling_;
  ConversionTables tables_{};
  Arena scratch_;
  Rect content_;  // Of the conversion that is being added.
  std::vector<std::pair<FilterWeights, Filter>> filters_;
  uint64_t curves_ = 0;
  uint64_t gains_ = 0;
  uint64_t lattice_ = 0;
};

ConversionPlan::ConversionPlan(const SourcePicture& source, const ColourMapping& mapping,
                               const RawFormat& target, const std::optional<Scaling>& scaling) {
  Builder(*this, source, mapping, target, scaling).build();
}

void ConversionPlan::bind(uint8_t* to, const Rows& rows, Address plane) {
  const Address address{plane.data + rows.offset + rows.first * plane.pitch, rows.step * plane.pitch};
  std::memcpy(to, &address, sizeof address);
}

// Vectors need aligned rows.
void ConversionPlan::choose_packings(ConversionTables& tables) {
  for (Conversion& conversion : std::span(tables.conversions, tables.conversion_count)) {
    conversion.source_packing = packing_of(conversion.picture);
    for (const Target& target : conversion.targets) {
      const uintptr_t start = reinterpret_cast<uintptr_t>(target.data) - (target.bit - target.shift) / 8;
      if ((start | target.pitch) % kRowAlignment != 0) conversion.packing = Packing::kScattered;
    }
  }
}

}  // namespace j2kcuda
