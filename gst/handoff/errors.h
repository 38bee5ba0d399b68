// Turns exceptions into the GErrors of the C interface.
#pragma once

#include <gst/gst.h>

#include "runtime/error.h"

namespace j2kcuda::gst {

template <class Work>
bool succeeds(GError** error, Work work) {
  const Status status = guarded(work);
  if (!status.ok())
    g_set_error_literal(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, status.message.c_str());
  return status.ok();
}

}  // namespace j2kcuda::gst
