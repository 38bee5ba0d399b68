gstreamer = []
foreach name : ['gstreamer-1.0', 'gstreamer-audio-1.0', 'gstreamer-base-1.0', 'gstreamer-rtp-1.0', 'gstreamer-video-1.0']
  gstreamer += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach

gstreamer_cuda = []
if have_cuda
  gstreamer_cuda = [dependency('gstreamer-cuda-1.0', include_type: 'system'), cuda_headers]
endif
cuda_define = '-DJ2KCUDA_HAVE_CUDA=@0@'.format(have_cuda.to_int())

plugin_sources = files(
  'backend.cpp',
  'coded_caps.cpp',
  'cuda_bridge.cpp',
  'decode/decode_session.cpp',
  'decode/decoder.cpp',
  'decode/decoder_settings.cpp',
  'decode/frame_in_flight.cpp',
  'decode/frame_presenter.cpp',
  'decode/output_choice.cpp',
  'decode/output_colour.cpp',
  'decode/output_planner.cpp',
  'decode/output_size.cpp',
  'decode/part_outputs.cpp',
  'decode/validator.cpp',
  'encode/encode_session.cpp',
  'encode/encoder.cpp',
  'encode/encoder_caps.cpp',
  'encode/encoder_settings.cpp',
  'frame_assembler.cpp',
  'frame_gatherer.cpp',
  'frame_pump.cpp',
  'frame_shape.cpp',
  'host_allocator.cpp',
  'inference/image_statistics.cpp',
  'inference/raw_video.cpp',
  'inference/side_input.cpp',
  'inference/statistics_report.cpp',
  'inference/statistics_session.cpp',
  'inference/tensor_converter.cpp',
  'inference/tensor_output.cpp',
  'inference/tensor_properties.cpp',
  'inference/tensor_session.cpp',
  'ingest/autoplugging.cpp',
  'ingest/frame_parser.cpp',
  'ingest/mxf/descriptors.cpp',
  'ingest/mxf/index.cpp',
  'ingest/mxf/klv.cpp',
  'ingest/mxf/metadata.cpp',
  'ingest/mxf/partition.cpp',
  'ingest/mxf/reader.cpp',
  'ingest/mxf_caps.cpp',
  'ingest/mxf_demuxer.cpp',
  'ingest/mxf_outputs.cpp',
  'ingest/mxf_session.cpp',
  'ingest/register.cpp',
  'ingest/rtp_depayloader.cpp',
  'ingest/ts_guard.cpp',
  'ingest/typefind.cpp',
  'input_caps.cpp',
  'plugin.cpp',
  'reporting.cpp',
  'transcode/caps.cpp',
  'transcode/input_framer.cpp',
  'transcode/presenter.cpp',
  'transcode/session.cpp',
  'transcode/settings.cpp',
  'transcode/transcoder.cpp',
  'video_formats.cpp',
)

plugin = shared_module('gstj2kcuda', plugin_sources,
  dependencies: [core, gstreamer, gstreamer_cuda],
  cpp_args: cuda_define,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')
