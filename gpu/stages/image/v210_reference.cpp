#include "stages/image/v210.h"

namespace j2kcuda {

void unpack_on_host(Workspace frame) {
  const Unpacking& unpacking = encode_tables(frame).unpacking;
  for (int y = 0; y < unpacking.height; ++y) {
    for (int x = 0; x < unpacking.width; ++x) unpack_pixel(frame, unpacking, x, y);
  }
}

}  // namespace j2kcuda
