#include <gst/gst.h>

#include "common/handles.h"
#include "common/memory/deepstream.h"
#include "elements.h"
#include "runtime/device.h"

GST_DEBUG_CATEGORY(j2kcuda_debug);

namespace j2kcuda::gst {
namespace {

// Trying the GPU takes a CUDA context. So it is done when the registry is built, which then holds the answer.
bool has_usable_gpu() {
  if (const Object<GstElementFactory> known{gst_element_factory_find("j2kcudadec")})
    return g_str_has_suffix(gst_element_factory_get_metadata(known.get(), GST_ELEMENT_METADATA_KLASS),
                            "/Hardware");
  const std::optional<std::string> problem = gpu_problem(0);
  GST_INFO("GPU 0: %s", problem.value_or("no problem found").c_str());
  return !problem;
}

gboolean plugin_init(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(j2kcuda_debug, "j2kcuda", 0, "JPEG 2000 on the GPU");
  // The registry must be rebuilt when a GPU comes or goes.
  gst_plugin_add_dependency_simple(plugin, "CUDA_VISIBLE_DEVICES", "/dev", "nvidia",
                                   GST_PLUGIN_DEPENDENCY_FLAG_FILE_NAME_IS_PREFIX);
  // And when DeepStream does, since the pad templates name NVMM only with it.
  gst_plugin_add_dependency_simple(plugin, "LD_LIBRARY_PATH", kDeepStreamFolder, kDeepStreamPoolLibrary,
                                   GST_PLUGIN_DEPENDENCY_FLAG_NONE);
  const bool has_gpu = has_usable_gpu();
  return add_decoder(plugin, has_gpu) && add_encoder(plugin, has_gpu) && add_transcoder(plugin, has_gpu) &&
         add_tensor_converter(plugin, has_gpu) && add_image_statistics(plugin, has_gpu) &&
         add_mxf_demuxer(plugin) && add_mxf_muxer(plugin) && add_package_source(plugin) &&
         add_package_sink(plugin) && add_sequence_source(plugin) && add_frame_parser(plugin) &&
         add_rtp_depayloader(plugin) && add_rtp_payloader(plugin) && add_ts_demuxer(plugin) &&
         add_ts_muxer(plugin) && add_ts_typefinder(plugin) && add_ts_guard(plugin) && add_typefinders(plugin);
}

}  // namespace
}  // namespace j2kcuda::gst

#define PACKAGE "j2kcuda"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, j2kcuda, "JPEG 2000 and HTJ2K on NVIDIA GPUs",
                  j2kcuda::gst::plugin_init, J2KCUDA_VERSION, "MIT/X11", "j2kcuda", "Unknown package origin")
