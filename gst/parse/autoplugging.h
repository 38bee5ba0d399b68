// Steers what decodebin or parsebin puts behind a parser.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

// Those bins plug every parser that fits, one after another, so a rank cannot keep jpeg2000parse from
// following ours and cutting its frames. It is turned away by their autoplug-select signal.
class Autoplugging {
 public:
  // Does nothing unless the pad's element lies in such a bin.
  explicit Autoplugging(GstPad* source_pad);
  Autoplugging(const Autoplugging&) = delete;
  Autoplugging& operator=(const Autoplugging&) = delete;
  ~Autoplugging();

 private:
  GWeakRef bin_{};
  gulong handler_ = 0;
};

}  // namespace j2kcuda::gst
