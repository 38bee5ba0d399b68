#include "support/conversion_reference.h"

#include <functional>
#include <stdexcept>
#include <thread>

namespace j2kcuda::test {
namespace {

using Rows = std::array<Triple, 3>;

double dot(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Triple times(const Rows& rows, const Triple& v) {
  return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
}
double within_unit(double value) { return std::clamp(value, 0.0, 1.0); }

// To XYZ, and from it.
std::pair<Rows, Rows> primaries_matrices(int primaries) {
  switch (primaries) {
    case Signal::kPrimariesBt709:
      return {{{{0.4123907993, 0.3575843394, 0.1804807884},
                {0.2126390059, 0.7151686788, 0.0721923154},
                {0.0193308187, 0.1191947798, 0.9505321522}}},
              {{{3.2409699419, -1.5373831776, -0.4986107603},
                {-0.9692436363, 1.8759675015, 0.0415550574},
                {0.0556300797, -0.2039769589, 1.0569715142}}}};
    case Signal::kPrimariesP3D65:
      return {{{{0.4865709486, 0.2656676932, 0.1982172852},
                {0.2289745641, 0.6917385218, 0.0792869141},
                {0, 0.0451133819, 1.0439443689}}},
              {{{2.4934969119, -0.9313836179, -0.4027107845},
                {-0.8294889696, 1.7626640603, 0.0236246858},
                {0.0358458302, -0.0761723893, 0.9568845240}}}};
    case Signal::kPrimariesBt2020:
      return {{{{0.6369580483, 0.1446169036, 0.1688809752},
                {0.2627002120, 0.6779980715, 0.0593017165},
                {0, 0.0280726930, 1.0609850577}}},
              {{{1.7166511880, -0.3556707838, -0.2533662814},
                {-0.6666843518, 1.6164812366, 0.0157685458},
                {0.0176398574, -0.0427706133, 0.9421031212}}}};
    case Signal::kPrimariesXyz:
      return {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    default: throw std::runtime_error("the reference lacks these primaries");
  }
}

Triple luma_weights(int matrix) {
  return matrix == Signal::kMatrixBt709    ? Triple{0.2126, 0.7152, 0.0722}
         : matrix == Signal::kMatrixBt2020 ? Triple{0.2627, 0.6780, 0.0593}
                                           : Triple{0.299, 0.587, 0.114};
}

double nits_to_pq(double nits) {
  const double y = std::pow(nits / 10000, 0.1593017578125);
  return std::pow((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y), 78.84375);
}

double pq_to_nits(double signal) {
  const double e = std::pow(signal, 1 / 78.84375);
  return 10000 * std::pow(std::max(e - 0.8359375, 0.0) / (18.8515625 - 18.6875 * e), 1 / 0.1593017578125);
}

// ITU-R BT.2390, section 5.4.1.
double eetf(double nits, double source_peak, double target_peak) {
  if (source_peak <= target_peak) return std::min(nits, target_peak);
  const double e1 = std::min(nits_to_pq(nits) / nits_to_pq(source_peak), 1.0);
  const double max_lum = nits_to_pq(target_peak) / nits_to_pq(source_peak);
  const double ks = 1.5 * max_lum - 0.5;
  if (e1 < ks) return nits;
  const double t = (e1 - ks) / (1 - ks);
  const double e2 = (2 * t * t * t - 3 * t * t + 1) * ks + (t * t * t - 2 * t * t + t) * (1 - ks) +
                    (-2 * t * t * t + 3 * t * t) * max_lum;
  return pq_to_nits(e2 * nits_to_pq(source_peak));
}

// SDR white is 203 cd/m2.
Triple to_nits(const Signal& signal, Triple v) {
  for (double& e : v) {
    e = within_unit(e);
    switch (signal.transfer) {
      case Signal::kTransferPq: e = pq_to_nits(e); break;
      case Signal::kTransferHlg:
        e = e <= 0.5 ? e * e / 3 : (std::exp((e - 0.55991073) / 0.17883277) + 0.28466892) / 12;
        break;
      case Signal::kTransferCinema: e = 203 * std::pow(e, 2.6) * 52.37 / 48; break;
      case Signal::kTransferSrgb:
        e = 203 * (e <= 0.04045 ? e / 12.92 : std::pow((e + 0.055) / 1.055, 2.4));
        break;
      default: e = 203 * std::pow(e, 2.4);
    }
  }
  if (signal.transfer != Signal::kTransferHlg) return v;
  const double gain = 1000 * std::pow(dot(primaries_matrices(signal.primaries).first[1], v), 0.2);
  return {gain * v[0], gain * v[1], gain * v[2]};
}

Triple from_nits(const Signal& signal, Triple v) {
  const double peak = signal.transfer == Signal::kTransferPq       ? 10000
                      : signal.transfer == Signal::kTransferHlg    ? 1000
                      : signal.transfer == Signal::kTransferCinema ? 203 * 52.37 / 48
                                                                   : 203;
  for (double& light : v) light = within_unit(light / peak);
  const double luminance = dot(primaries_matrices(signal.primaries).first[1], v);
  for (double& e : v) {
    switch (signal.transfer) {
      case Signal::kTransferPq: e = nits_to_pq(10000 * e); break;
      case Signal::kTransferHlg:
        e = luminance > 0 ? within_unit(e * std::pow(luminance, -0.2 / 1.2)) : 0;
        e = e <= 1 / 12.0 ? std::sqrt(3 * e) : 0.17883277 * std::log(12 * e - 0.28466892) + 0.55991073;
        break;
      case Signal::kTransferCinema: e = std::pow(e, 1 / 2.6); break;
      case Signal::kTransferSrgb:
        e = e <= 0.0031308 ? 12.92 * e : 1.055 * std::pow(e, 1 / 2.4) - 0.055;
        break;
      default: e = std::pow(e, 1 / 2.4);
    }
  }
  return v;
}

bool changes_light(const ExactConversion& conversion) {
  const auto is_ordinary = [](const Signal& signal) {
    return (signal.primaries == 1 || signal.primaries == 6) &&
           (signal.transfer == 1 || signal.transfer == 6 || signal.transfer == Signal::kTransferSrgb);
  };
  const Signal& from = conversion.from.signal;
  const Signal& to = conversion.to.signal;
  return !(is_ordinary(from) && is_ordinary(to)) &&
         (from.primaries != to.primaries || from.transfer != to.transfer);
}

Triple change_light(const ExactConversion& conversion, const Triple& rgb) {
  const Signal& from = conversion.from.signal;
  const Signal& to = conversion.to.signal;
  Triple light = times(primaries_matrices(to.primaries).second,
                       times(primaries_matrices(from.primaries).first, to_nits(from, rgb)));
  const double largest = std::ranges::max(light);
  if (from.is_hdr() && to.transfer != Signal::kTransferPq && largest > 0) {
    const double mapped = eetf(largest, from.transfer == Signal::kTransferHlg ? 1000 : conversion.peak,
                               to.transfer == Signal::kTransferHlg ? 1000 : 203);
    for (double& value : light) value *= mapped / largest;
  }
  return from_nits(to, light);
}

// The scale and the offset of a component's code values.
std::pair<double, double> levels_of(const VideoKind& kind, int depth, int component) {
  const double unit = std::exp2(depth - 8);
  const bool is_difference = kind.model == ColourModel::kYcbcr && component > 0;
  if (kind.signal.full_range) return {256 * unit - 1, is_difference ? 128 * unit : 0};
  return is_difference ? std::pair{224 * unit, 128 * unit} : std::pair{219 * unit, 16 * unit};
}

Triple convert_codes(const ExactConversion& conversion, int depth, Triple v, bool is_border) {
  for (int c = 0; c < 3; ++c) {
    const auto [scale, offset] = levels_of(conversion.from, depth, c);
    v[c] = (v[c] - offset) / scale;
  }
  if (conversion.from.model == ColourModel::kYcbcr) {
    const Triple k = luma_weights(conversion.from.signal.matrix);
    const double red = v[0] + 2 * (1 - k[0]) * v[2];
    const double blue = v[0] + 2 * (1 - k[2]) * v[1];
    v = {red, (v[0] - k[0] * red - k[2] * blue) / k[1], blue};
  }
  if (changes_light(conversion)) v = change_light(conversion, v);
  if (is_border) v = {};
  if (conversion.to.model == ColourModel::kYcbcr) {
    const Triple k = luma_weights(conversion.to.signal.matrix);
    const double luma = dot(k, v);
    v = {luma, (v[2] - luma) / (2 * (1 - k[2])), (v[0] - luma) / (2 * (1 - k[0]))};
  }
  for (int c = 0; c < 3; ++c) {
    const auto [scale, offset] = levels_of(conversion.to, conversion.to.depth, c);
    v[c] = std::clamp(scale * v[c] + offset, 0.0, std::exp2(conversion.to.depth) - 1);
  }
  return v;
}

using Taps = std::vector<std::pair<int, double>>;

Taps triangle(double centre, double reach, int count) {
  centre = std::clamp(centre, 0.0, count - 1.0);
  Taps taps;
  double total = 0;
  for (int i = std::max(static_cast<int>(centre - reach), 0); i < count && i < centre + reach; ++i)
    total += taps.emplace_back(i, std::max(1 - std::abs(i - centre) / reach, 0.0)).second;
  for (auto& [index, weight] : taps) weight /= total;
  return taps;
}

// One axis: the taps of each output pixel among the source's luma and its chroma, and those of each of the
// target's chroma samples among the output's pixels.
struct ExactAxis {
  ExactAxis(const ExactConversion& conversion, bool is_down, int pixels, int chroma_samples, int outputs) {
    const auto pick = [&](auto across, auto down) { return is_down ? down : across; };
    const auto site_of = [&](const Siting& siting, int levels) {
      const double site =
          pick(siting.is_cosited_across, siting.is_cosited_down) ? 0 : std::ldexp(0.5, -levels);
      return is_down && conversion.field ? (*conversion.field + site) / 2 : site;
    };
    const std::optional<ExactConversion::Scaled>& scaled = conversion.scaled;
    const int levels = scaled ? scaled->levels : 0;
    const double step = scaled ? 1.0 * pick(scaled->full.width(), scaled->full.height()) /
                                     pick(scaled->content.width(), scaled->content.height())
                               : 1;
    const auto source_position = [&](double output) {
      return scaled ? std::ldexp((output - pick(scaled->content.x0, scaled->content.y0) + 0.5) * step - 0.5,
                                 -levels)
                    : output;
    };
    const int spacing = chroma_samples < pixels ? 2 : 1;
    const double site = spacing == 1 ? 0 : std::nearbyint(4 * site_of(conversion.from.siting, levels)) / 4;
    const double target_site = site_of(conversion.to.siting, 0);
    const bool is_halved = pick(conversion.to.dx, conversion.to.dy) == 2;
    const bool stays_halved = is_halved && conversion.from.model == ColourModel::kYcbcr &&
                              !changes_light(conversion) && (scaled || (spacing == 2 && site == target_site));
    const double reach = std::ldexp(step, -levels);
    for (int i = 0; i <= outputs; ++i) {
      const int pixel = scaled ? std::min(i, outputs - 1) : i;
      luma.push_back(triangle(source_position(pixel), std::max(reach, 1.0), pixels));
      const int pair = i - i % 2;
      chroma.push_back(triangle((source_position(stays_halved ? pair + target_site : pixel) - site) / spacing,
                                std::max(reach * (stays_halved ? 2 : 1) / spacing, 1.0), chroma_samples));
    }
    const int last = is_down ? outputs - 1 : outputs;
    for (int i = 0; i < outputs; i += is_halved ? 2 : 1) {
      const double second = stays_halved ? 0.5 : target_site;
      filter.push_back(!is_halved ? Taps{{i, 1}}
                       : second == 0
                           ? Taps{{std::max(i - 1, 0), 0.25}, {i, 0.5}, {std::min(i + 1, last), 0.25}}
                           : Taps{{i, 1 - second}, {std::min(i + 1, last), second}});
    }
  }

  std::vector<Taps> luma;
  std::vector<Taps> chroma;
  std::vector<Taps> filter;
};

template <class ValueAt>
double weigh(const Taps& across, const Taps& down, ValueAt value_at) {
  double sum = 0;
  for (const auto& [y, row_weight] : down) {
    for (const auto& [x, weight] : across) sum += row_weight * weight * value_at(x, y);
  }
  return sum;
}

void for_each_row(int rows, const std::function<void(int)>& work) {
  const int count = rows < 200 ? 1 : static_cast<int>(std::thread::hardware_concurrency());
  std::vector<std::jthread> threads;
  for (int first = 0; first < count; ++first) {
    threads.emplace_back([&, first] {
      for (int y = first; y < rows; y += count) work(y);
    });
  }
}

}  // namespace

Image convert_exactly(const Image& source, const ExactConversion& conversion) {
  const std::optional<ExactConversion::Scaled>& scaled = conversion.scaled;
  const int width = scaled ? scaled->width : source[0].width;
  const int height = scaled ? scaled->height : source[0].height;
  const ExactAxis across(conversion, false, source[0].width, source[1].width, width);
  const ExactAxis down(conversion, true, source[0].height, source[1].height, height);
  std::vector<std::vector<Triple>> pixels(height);
  for_each_row(height, [&](int y) {
    for (int x = 0; x <= width; ++x) {
      Triple codes{};
      for (int c = 0; c < 3; ++c) {
        codes[c] = weigh((c == 0 ? across.luma : across.chroma)[x], (c == 0 ? down.luma : down.chroma)[y],
                         [&](int column, int row) { return source[c].at(column, row); });
      }
      const int column = std::min(x, width - 1);
      const bool is_border = scaled && scaled->content.intersect({column, y, column + 1, y + 1}).empty();
      pixels[y].push_back(convert_codes(conversion, source[0].depth, codes, is_border));
    }
  });
  Image result(3, make_plane(static_cast<int>(across.filter.size()), static_cast<int>(down.filter.size()),
                             conversion.to.depth));
  result[0] = make_plane(width, height, conversion.to.depth);
  for (int c = 0; c < 3; ++c) {
    for_each_row(result[c].height, [&](int y) {
      for (int x = 0; x < result[c].width; ++x) {
        const auto code_at = [&](int column, int row) { return pixels[row][column][c]; };
        result[c].at(x, y) = static_cast<int32_t>(
            std::lround(c == 0 ? code_at(x, y) : weigh(across.filter[x], down.filter[y], code_at)));
      }
    });
  }
  return result;
}

}  // namespace j2kcuda::test
