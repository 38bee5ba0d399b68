project('j2kcuda', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  # Most of the compiler's time goes to system headers, so sources are compiled in groups.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'unity=on', 'unity_size=36'])

is_wheel = false
subdir('gpu')
subdir('gst')
subdir('python/native')

# Debian's package has a header and no pkg-config file.
cpp.check_header('dlpack/dlpack.h', required: true)

# The hand-off library is built here and not in gst/, where GStreamer would take it for a plugin.
handoff_includes = include_directories('gst/handoff/include')
handoff_library = shared_library('j2kcuda-handoff',
  'gst/handoff/array_frame.cpp', 'gst/handoff/array_memory.cpp', 'gst/handoff/capsule.cpp', 'gst/handoff/consumer_stream.cpp',
  'gst/handoff/frame.cpp', 'gst/handoff/reader.cpp', 'gst/handoff/running_pipeline.cpp', 'gst/handoff/sample.cpp',
  'gst/handoff/writer.cpp', 'gst/common/memory/cuda_bridge.cpp',
  include_directories: [handoff_includes, include_directories('gst')],
  dependencies: [core, gstreamer, gstreamer_cuda, dl, dependency('gstreamer-app-1.0', include_type: 'system')],
  cpp_args: cuda_define,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN')
handoff = declare_dependency(link_with: handoff_library, include_directories: handoff_includes)

install_subdir('gst/handoff/include/j2kcuda', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'j2kcuda-handoff', libraries: ['-L${libdir}', '-lj2kcuda-handoff'],
  requires: 'gstreamer-1.0', description: 'Batches of cudatensorconvert as DLPack tensors')

subdir('tests')

documentation = get_option('datadir') / 'doc' / meson.project_name()
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: documentation)
install_subdir('docs', install_dir: documentation)
install_subdir('pipelines', install_dir: documentation, exclude_directories: '__pycache__')

summary('CUDA backend', have_cuda, bool_yn: true)
summary('Arrays for Python', array_modules.length() > 0, bool_yn: true)
