plugin_sources += files(
  'image_statistics.cpp',
  'raw_video.cpp',
  'side_input.cpp',
  'statistics_report.cpp',
  'statistics_session.cpp',
  'tensor_converter.cpp',
  'tensor_output.cpp',
  'tensor_properties.cpp',
  'tensor_session.cpp',
)
