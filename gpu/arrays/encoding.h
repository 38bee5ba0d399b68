// Arrays to pictures.
#pragma once

#include "arrays/array.h"

namespace j2kcuda::arrays {

// One band is grey, three are RGB and four RGB with alpha. Any other number are plain bands. Each array has a
// depth, and 0 is that of the words. After a failure, pictures that have not been begun end as kCancelled.
std::vector<Encoded> encode_arrays(std::span<const ArrayView> arrays, int device, std::span<const int> depths,
                                   const EncodeSettings& settings, const Interrupt& is_interrupted);

}  // namespace j2kcuda::arrays
