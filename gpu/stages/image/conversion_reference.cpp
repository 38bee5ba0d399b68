#include <array>
#include <vector>

#include "stages/image/conversion_values.h"

namespace j2kcuda {
namespace {

using ChromaRow = std::vector<std::array<float, 2>>;

void resample(Workspace frame, const Resampling& task) {
  for (int y = task.wanted.y0; y < std::min(task.wanted.y1, task.height); ++y) {
    for (int x = task.wanted.x0; x < std::min(task.wanted.x1, task.width); ++x) {
      const float sum =
          filter_sample(frame, task.from, task.across, task.down, x, y, task.width, task.height);
      store_sample(task.to.at<uint8_t>(x, y), task.to.step, nearest_multiple(sum, task.gain));
    }
  }
}

// `x` may be one past the last pixel.
float sample_of_pixel(const SampledPicture& picture, int c, int x, int y) {
  const auto at = [&](int column, int row) {
    return static_cast<float>(picture.components[c].at(clamp_to(column, 0, picture.columns(c) - 1), row));
  };
  if (picture.shift_x(c) == 0) return at(x, y);
  const auto blend = [](float near, float far, float weight) { return near + weight * (far - near); };
  const auto in_column = [&](int column) {
    if (picture.chroma_shift_y == 0) return at(column, y);
    return blend(at(column, picture.own_chroma_row(y)), at(column, picture.neighbouring_chroma_row(y)),
                 picture.blend.down[y % 2]);
  };
  return blend(in_column(x / 2), in_column(x / 2 + 2 * (x % 2) - 1), picture.blend.across[x % 2]);
}

// Stores all but subsampled chroma, which it returns.
ChromaRow convert_row(Workspace frame, const Conversion& conversion, int y) {
  const SampledPicture& picture = conversion.picture;
  ChromaRow full(conversion.chroma_shift_x == 0 ? picture.width : (picture.width + 1) / 2 * 2);
  for (int x = 0; x < std::ssize(full); ++x) {
    Colours<1> pixel = {};
    for (int c = 0; c < picture.count; ++c) pixel[0][c] = sample_of_pixel(picture, c, x, y);
    convert_any(frame, conversion, x, y, pixel);
    paint_borders(conversion, x, y, pixel);
    if (x < picture.width) store_converted(conversion, x, y, pixel[0]);
    full[x] = {pixel[0][1], pixel[0][2]};
  }
  ChromaRow half(conversion.chroma_shift_x == 0 ? 0 : full.size() / 2);
  for (size_t i = 0; i < half.size(); ++i) {
    for (int c = 0; c < 2; ++c)
      half[i][c] = filter_chroma(conversion.across, full[i == 0 ? 0 : 2 * i - 1][c], full[2 * i][c],
                                 full[2 * i + 1][c]);
  }
  return half;
}

void convert_picture(Workspace frame, const Conversion& conversion) {
  const int shift = conversion.chroma_shift_y;
  ChromaRow before;
  for (int y = 0; y < conversion.picture.height; y += 1 << shift) {
    const ChromaRow even = convert_row(frame, conversion, y);
    const ChromaRow odd =
        shift != 0 && y + 1 < conversion.picture.height ? convert_row(frame, conversion, y + 1) : even;
    if (y == 0) before = even;
    for (int x = 0; x < std::ssize(even) && y >> shift < conversion.chroma_rows; ++x) {
      for (int c = 0; c < 2; ++c) {
        store_value(
            conversion, 1 + c, x, y >> shift,
            shift == 0 ? even[x][c] : filter_chroma(conversion.down, before[x][c], even[x][c], odd[x][c]));
      }
    }
    before = odd;
  }
}

}  // namespace

void convert_on_host(Workspace frame) {
  const ConversionTables& tables = *frame.at<ConversionTables>(0);
  for (const Lookup& lookup : std::span(tables.lookups, tables.lookup_count)) {
    for (int y = 0; y < lookup.height; ++y) {
      for (int x = 0; x < lookup.width; ++x) look_up(frame, lookup, x, y);
    }
  }
  for (const Resampling& task : std::span(tables.resamplings, tables.resampling_count)) resample(frame, task);
  for (const Conversion& task : std::span(tables.conversions, tables.conversion_count))
    convert_picture(frame, task);
}

}  // namespace j2kcuda
