gstreamer = []
foreach name : ['gstreamer-1.0', 'gstreamer-audio-1.0', 'gstreamer-base-1.0', 'gstreamer-rtp-1.0', 'gstreamer-video-1.0']
  gstreamer += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach

mpegts = dependency('gstreamer-mpegts-1.0', version: '>= 1.22', include_type: 'system')

gstreamer_cuda = []
if have_cuda
  gstreamer_cuda = [dependency('gstreamer-cuda-1.0', include_type: 'system'), cuda_headers]
endif
cuda_define = '-DJ2KCUDA_HAVE_CUDA=@0@'.format(have_cuda.to_int())
analytics = dependency('gstreamer-analytics-1.0', version: '>= 1.26', required: false, include_type: 'system')
dl = dependency('dl')

plugin_files = {
  'common/caps': ['coded_caps', 'input_caps', 'video_formats'],
  'common/element': ['frame_pump', 'processor', 'reporting', 'session'],
  'common/framing': ['container_labels', 'frame_assembler', 'frame_gatherer', 'frame_shape', 'matroska_labels'],
  'common/memory': ['cuda_bridge', 'deepstream', 'frame_memory', 'host_allocator', 'nvmm_memory'],
  'common/tracks': ['picture_caps', 'sound_layout', 'timing', 'track_pad'],
  'decode': ['decode_session', 'decoder', 'decoder_settings', 'frame_in_flight', 'frame_presenter',
    'output_choice', 'output_colour', 'output_planner', 'output_size', 'part_outputs', 'validator'],
  'encode': ['encode_session', 'encoder', 'encoder_caps', 'encoder_settings'],
  'inference': ['frame_keeper', 'image_statistics', 'raw_video', 'side_input', 'statistics_report', 'statistics_session',
    'tensor_converter', 'tensor_meta', 'tensor_output', 'tensor_properties', 'tensor_session'],
  'mxf': ['demuxer', 'outputs', 'session'],
  'package': ['contents', 'read_ahead', 'session', 'source', 'track_player'],
  'parse': ['autoplugging', 'frame_parser', 'typefind'],
  'rtp': ['depayloader', 'payloader', 'session_caps'],
  'sequence': ['session', 'source'],
  'transcode': ['caps', 'input_framer', 'presenter', 'session', 'settings', 'transcoder'],
  'ts': ['demux_outputs', 'demux_session', 'demuxer', 'file_survey', 'guard', 'mux_inputs', 'mux_sender', 'mux_session', 'muxer',
    'programme_reader', 'programmes', 'tables', 'typefind', 'video_caps'],
}
plugin_sources = files('plugin.cpp')
foreach folder, names : plugin_files
  foreach name : names
    plugin_sources += files(folder / name + '.cpp')
  endforeach
endforeach

# A group of its own, so that the large groups above need not read the writers' headers.
writing_elements = static_library('writing-elements',
  'common/tracks/track_input.cpp', 'mxf/muxer.cpp', 'package/sink.cpp', 'package/track_sink.cpp',
  dependencies: [package_writers, gstreamer],
  gnu_symbol_visibility: 'hidden')

plugin = shared_module('gstj2kcuda', plugin_sources,
  link_with: writing_elements,
  dependencies: [package_writers, transports, mpegts, gstreamer, gstreamer_cuda, analytics, dl],
  cpp_args: [cuda_define, '-DJ2KCUDA_HAVE_TENSOR_META=@0@'.format(analytics.found().to_int())],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')
