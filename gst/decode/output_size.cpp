#include "decode/output_size.h"

#include <algorithm>
#include <cmath>

namespace j2kcuda::gst {
namespace {

constexpr const char* kAspectField = "pixel-aspect-ratio";

// Encoders want even sizes.
constexpr int kColumnUnit = 2;

int nearest_multiple_of(int unit, double length) {
  return unit * static_cast<int>(std::clamp(std::round(length / unit), 1.0, double{G_MAXINT} / unit - 1));
}

int nearest_length(const GstStructure* offer, const char* field, int length) {
  const Structure copy(gst_structure_copy(offer));
  if (gst_structure_has_field(offer, field))
    gst_structure_fixate_field_nearest_int(copy.get(), field, length);
  gst_structure_get_int(copy.get(), field, &length);
  return std::max(length, 1);
}

void take_nearest_aspect(const GstStructure* offer, OutputSize& size) {
  if (!gst_structure_has_field(offer, kAspectField)) return;
  const Structure copy(gst_structure_copy(offer));
  gst_structure_fixate_field_nearest_fraction(copy.get(), kAspectField, size.pixel_width, size.pixel_height);
  int width = 0;
  int height = 0;
  if (!gst_structure_get_fraction(copy.get(), kAspectField, &width, &height) || width <= 0) return;
  size.pixel_width = width;
  size.pixel_height = height;
}

// Gives `size` the pixels that make it the picture's shape, if the offer takes those.
bool stretch_pixels(const OutputSize& picture, const GstStructure* offer, OutputSize& size) {
  OutputSize stretched = size;
  int& width = stretched.pixel_width;
  int& height = stretched.pixel_height;
  if (!gst_util_fraction_multiply(picture.width, size.width, size.height, picture.height, &width, &height) ||
      !gst_util_fraction_multiply(width, height, picture.pixel_width, picture.pixel_height, &width,
                                  &height)) {
    return false;
  }
  const Structure fields(gst_structure_new_empty(gst_structure_get_name(offer)));
  stretched.write(fields.get());
  if (!gst_structure_can_intersect(fields.get(), offer)) return false;
  size = stretched;
  return true;
}

}  // namespace

void OutputSize::write(GstStructure* caps) const {
  gst_structure_set(caps, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, kAspectField,
                    GST_TYPE_FRACTION, pixel_width, pixel_height, nullptr);
}

OutputSize fit_size(const OutputSize& picture, const GstStructure* offer, int row_unit) {
  OutputSize size = picture;
  take_nearest_aspect(offer, size);
  const double columns_to_a_row = double{1} * picture.width / picture.height * picture.pixel_width /
                                  picture.pixel_height * size.pixel_height / size.pixel_width;
  const auto columns_for = [&](int rows) {
    return nearest_multiple_of(kColumnUnit, rows * columns_to_a_row);
  };
  const auto rows_for = [&](int columns) {
    return nearest_multiple_of(row_unit, columns / columns_to_a_row);
  };
  size.height = nearest_length(offer, "height", picture.height);
  size.width = nearest_length(offer, "width", columns_for(size.height));
  if (size.width != columns_for(size.height))
    size.height = nearest_length(offer, "height", rows_for(size.width));
  size.content = {0, 0, size.width, size.height};
  const bool has_shape = size.width == columns_for(size.height) || size.height == rows_for(size.width) ||
                         std::abs(size.height - size.width / columns_to_a_row) <= 0.5;
  if (has_shape || stretch_pixels(picture, offer, size)) return size;

  const int columns = std::min(columns_for(size.height), size.width);
  const int rows = std::min(rows_for(size.width), size.height);
  const int left = (size.width - columns) / 2 / kColumnUnit * kColumnUnit;
  const int top = (size.height - rows) / 2 / row_unit * row_unit;
  size.content = {left, top, left + columns, top + rows};
  return size;
}

}  // namespace j2kcuda::gst
