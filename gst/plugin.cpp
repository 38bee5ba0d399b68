#include <gst/gst.h>

#include "elements.h"
#include "handles.h"
#include "runtime/device.h"

GST_DEBUG_CATEGORY(j2kcuda_debug);

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(j2kcuda_debug, "j2kcuda", 0, "JPEG 2000 on the GPU");
  // The rank is cached in the registry, which must be rebuilt when a GPU comes or goes.
  gst_plugin_add_dependency_simple(plugin, "CUDA_VISIBLE_DEVICES", "/dev", "nvidia",
                                   GST_PLUGIN_DEPENDENCY_FLAG_FILE_NAME_IS_PREFIX);
  const auto problem = j2kcuda::gpu_problem(0);
  if (problem) GST_INFO("no GPU: %s", problem->c_str());
  // The OpenJPEG elements are primary, and faster than our CPU backend.
  const guint rank = problem ? GST_RANK_SECONDARY : GST_RANK_PRIMARY + 1;
  return gst_element_register(plugin, "j2kcudadec", rank, j2kcuda::gst::decoder_type()) &&
         gst_element_register(plugin, "j2kcudaenc", rank, j2kcuda::gst::encoder_type()) &&
         gst_element_register(plugin, "cudatensorconvert", GST_RANK_NONE,
                              j2kcuda::gst::tensor_converter_type()) &&
         gst_element_register(plugin, "cudaimagestats", GST_RANK_NONE,
                              j2kcuda::gst::image_statistics_type()) &&
         gst_element_register(plugin, "j2kcudatranscode", GST_RANK_NONE, j2kcuda::gst::transcoder_type()) &&
         j2kcuda::gst::register_ingest(plugin);
}

}  // namespace

#define PACKAGE "j2kcuda"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, j2kcuda, "JPEG 2000 and HTJ2K on NVIDIA GPUs",
                  plugin_init, J2KCUDA_VERSION, "MIT/X11", "j2kcuda", "Unknown package origin")
