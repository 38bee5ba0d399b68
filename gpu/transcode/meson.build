core_dependencies += dependency('libjpeg', include_type: 'system')

host_sources += files(
  '../codestream/jpeg_framing.cpp',
  '../codestream/jpeg_reader.cpp',
  '../codestream/jpeg_writer.cpp',
  '../codestream/recoded_form.cpp',
  '../codestream/wrapping.cpp',
  '../engine/coded_plan.cpp',
  '../engine/decode_job.cpp',
  '../engine/encode_job.cpp',
  '../engine/jpeg_jobs.cpp',
  '../engine/recode_job.cpp',
  '../engine/recode_plan.cpp',
  '../engine/transcode_stream.cpp',
  '../engine/transcoder.cpp',
  '../transform/dct_reference.cpp',
)

kernel_sources += ['blocks/ht_refine_kernels.cu', 'transform/dct_kernels.cu']

command_sources += files(
  '../cli/convert.cpp',
  '../cli/converter.cpp',
  '../cli/file_list.cpp',
  '../cli/pictures.cpp',
  '../cli/verification.cpp',
)
