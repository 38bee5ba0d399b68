# Debian's package has a header and no pkg-config file.
cpp.check_header('dlpack/dlpack.h', required: true)

handoff_includes = include_directories('include')
handoff_library = shared_library('j2kcuda-handoff', 'capsule.cpp', 'reader.cpp', 'sample.cpp', '../gst/cuda_bridge.cpp',
  include_directories: [handoff_includes, include_directories('../gst')],
  dependencies: [core, gstreamer, gstreamer_cuda, dependency('gstreamer-app-1.0', include_type: 'system')],
  cpp_args: cuda_define,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN')
handoff = declare_dependency(link_with: handoff_library, include_directories: handoff_includes)

install_subdir('include/j2kcuda', install_dir: get_option('includedir'))
import('pkgconfig').generate(handoff_library, requires: 'gstreamer-1.0',
  description: 'Batches of cudatensorconvert as DLPack tensors')
