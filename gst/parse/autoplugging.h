// Steers what decodebin or parsebin puts behind a parser.
#pragma once

#include <atomic>

#include "common/handles.h"
#include "formats/j2k/header.h"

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

  // Other decoders are then turned away too, unless j2kcudadec has no rank.
  void set_needs_own_decoder(bool needs) { wishes_->needs_own_decoder = needs; }

 private:
  // The handler shares them, since it may be running for another pad when this object goes.
  struct Wishes {
    const GstPad* source_pad = nullptr;
    std::atomic<bool> needs_own_decoder = false;
  };

  static int select(GstElement* bin, GstPad* pad, GstCaps* caps, GstElementFactory* factory,
                    gpointer shared_wishes);

  const std::shared_ptr<Wishes> wishes_ = std::make_shared<Wishes>();
  GWeakRef bin_{};
  gulong handler_ = 0;
};

// Whether openjpegdec, which outranks our decoder where there is no GPU, shows such frames rightly.
bool suits_stock_decoders(const GstStructure* caps, const Header& header, const Colour& colour);

}  // namespace j2kcuda::gst
