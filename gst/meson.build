gstreamer = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gstreamer += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach

gstreamer_cuda = []
if have_cuda
  gstreamer_cuda = [dependency('gstreamer-cuda-1.0', include_type: 'system'), cuda_headers]
endif
cuda_define = '-DJ2KCUDA_HAVE_CUDA=@0@'.format(have_cuda.to_int())

plugin_sources = files(
  'backend.cpp',
  'cuda_bridge.cpp',
  'decode_session.cpp',
  'decoder.cpp',
  'decoder_settings.cpp',
  'encode_session.cpp',
  'encoder.cpp',
  'encoder_caps.cpp',
  'encoder_settings.cpp',
  'frame_assembler.cpp',
  'frame_in_flight.cpp',
  'frame_presenter.cpp',
  'frame_pump.cpp',
  'host_allocator.cpp',
  'output_choice.cpp',
  'output_planner.cpp',
  'plugin.cpp',
  'reporting.cpp',
  'video_formats.cpp',
)
plugin_dependencies = [core, gstreamer, gstreamer_cuda]
subdir('inference')
subdir('ingest')
subdir('transcode')

plugin = shared_module('gstj2kcuda', plugin_sources,
  dependencies: plugin_dependencies,
  cpp_args: cuda_define,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')
