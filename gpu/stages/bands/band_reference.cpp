#include "stages/bands/bands.h"

namespace j2kcuda {

void copy_bands_on_host(Workspace frame) {
  const BandTables& tables = *frame.at<BandTables>(0);
  for (int y = 0; y < tables.height; ++y) {
    for (uint32_t band = 0; band < tables.copies.count; ++band) {
      for (int x = 0; x < tables.width; ++x) copy_band_sample(frame, tables, band, x, y);
    }
  }
}

}  // namespace j2kcuda
