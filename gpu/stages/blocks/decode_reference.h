// The block decoders of the CPU backend, written to follow the standard's text.
#pragma once

#include "stages/blocks/block_view.h"

namespace j2kcuda {

// Each writes all of the block's coefficients, whatever its status.
BlockStatus decode_classic_block(const BlockView& block);
BlockStatus decode_ht_block(const BlockView& block);

}  // namespace j2kcuda
