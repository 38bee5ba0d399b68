core_includes = include_directories('.', 'include')
core_dependencies = [threads, dependency('lcms2', include_type: 'system'), dependency('libjpeg', include_type: 'system')]

host_sources = files(
  'blocks/classic_encode_reference.cpp',
  'blocks/classic_reference.cpp',
  'blocks/encode_reference.cpp',
  'blocks/ht_encode_reference.cpp',
  'blocks/ht_reference.cpp',
  'blocks/reference.cpp',
  'blocks/scheduler.cpp',
  'codestream/boxes.cpp',
  'codestream/colorimetry_names.cpp',
  'codestream/colour_boxes.cpp',
  'codestream/colour_description.cpp',
  'codestream/frame_writer.cpp',
  'codestream/framing.cpp',
  'codestream/header.cpp',
  'codestream/header_writer.cpp',
  'codestream/jpeg_framing.cpp',
  'codestream/jpeg_reader.cpp',
  'codestream/jpeg_writer.cpp',
  'codestream/layout.cpp',
  'codestream/markers.cpp',
  'codestream/packet_writer.cpp',
  'codestream/packets.cpp',
  'codestream/parameters.cpp',
  'codestream/profiles.cpp',
  'codestream/progression.cpp',
  'codestream/recoded_form.cpp',
  'codestream/scan.cpp',
  'codestream/wrapping.cpp',
  'engine/block_plan.cpp',
  'engine/coded_plan.cpp',
  'engine/decode_job.cpp',
  'engine/decode_stream.cpp',
  'engine/decoder.cpp',
  'engine/encode_choices.cpp',
  'engine/encode_job.cpp',
  'engine/encode_plan.cpp',
  'engine/encode_stream.cpp',
  'engine/encoder.cpp',
  'engine/engine.cpp',
  'engine/frame_plan.cpp',
  'engine/input_preparation.cpp',
  'engine/job_stream.cpp',
  'engine/jpeg_jobs.cpp',
  'engine/launcher.cpp',
  'engine/plane_plan.cpp',
  'engine/raw_input.cpp',
  'engine/recode_job.cpp',
  'engine/recode_plan.cpp',
  'engine/statistics_stream.cpp',
  'engine/tensor_stream.cpp',
  'engine/transcode_stream.cpp',
  'engine/transcoder.cpp',
  'image/colour_mapping.cpp',
  'image/colour_math.cpp',
  'image/conversion_colours.cpp',
  'image/conversion_plan.cpp',
  'image/conversion_reference.cpp',
  'image/icc.cpp',
  'image/integer_estimate.cpp',
  'image/rendering.cpp',
  'image/resampling.cpp',
  'image/statistics_reference.cpp',
  'image/tensor_plan.cpp',
  'image/tensor_reference.cpp',
  'image/tensor_settings.cpp',
  'image/transfer_functions.cpp',
  'image/v210_reference.cpp',
  'runtime/memory_pool.cpp',
  'runtime/trace.cpp',
  'runtime/worker_pool.cpp',
  'transform/analysis_reference.cpp',
  'transform/dct_reference.cpp',
  'transform/reference.cpp',
)

kernel_sources = [
  'blocks/classic_encode_kernels.cu',
  'blocks/classic_kernels.cu',
  'blocks/encode_kernels.cu',
  'blocks/ht_encode_kernels.cu',
  'blocks/ht_kernels.cu',
  'blocks/ht_refine_kernels.cu',
  'blocks/kernels.cu',
  'image/conversion_kernels.cu',
  'image/resampling_kernels.cu',
  'image/statistics_kernels.cu',
  'image/tensor_kernels.cu',
  'image/v210_kernels.cu',
  'runtime/transfer_kernels.cu',
  'transform/analysis_kernels.cu',
  'transform/dct_kernels.cu',
  'transform/kernels.cu',
]

command_sources = files(
  'cli/check.cpp',
  'cli/convert.cpp',
  'cli/converter.cpp',
  'cli/converter_pool.cpp',
  'cli/decode.cpp',
  'cli/file_list.cpp',
  'cli/files.cpp',
  'cli/info.cpp',
  'cli/main.cpp',
  'cli/pictures.cpp',
  'cli/verification.cpp',
  'cli/worker.cpp',
)

# nvcc is called directly: Meson's own CUDA support would also make it the linker.
if have_cuda
  ccache = find_program('ccache', required: false)
  architectures = get_option('gpu_architectures')
  nvcc_arguments = [
    '-std=c++20', '-O3', '-lineinfo', '-Xcompiler=-fPIC',
    '-I' + meson.current_source_dir(), '-I' + meson.current_source_dir() / 'include',
  ]
  if get_option('werror')
    nvcc_arguments += ['-Werror=all-warnings']
  endif
  previous = 74
  foreach architecture : architectures
    assert(architecture.to_int() > previous, 'gpu_architectures must ascend from 75 or later')
    previous = architecture.to_int()
    nvcc_arguments += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
  endforeach
  nvcc_arguments += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])

  device_sources = files('runtime/cuda_device.cpp')
  foreach source : kernel_sources
    device_sources += custom_target(
      input: source,
      output: source.underscorify() + '.o',
      depfile: source.underscorify() + '.d',
      command: [ccache.found() ? ccache : [], nvcc, nvcc_arguments, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  endforeach
  device_dependency = declare_dependency(
    dependencies: cuda_runtime,
    compile_args: '-DJ2KCUDA_ARCHITECTURES=' + ','.join(architectures))
else
  device_sources = files('engine/without_cuda.cpp')
  device_dependency = declare_dependency()
endif

core_library = shared_library('j2kcuda', host_sources, device_sources,
  include_directories: core_includes,
  dependencies: [core_dependencies, device_dependency],
  cpp_args: '-fno-semantic-interposition',
  link_args: '-Wl,--exclude-libs,ALL',
  version: meson.project_version(),
  install: true)
core = declare_dependency(link_with: core_library, include_directories: core_includes, dependencies: threads)

install_subdir('include/j2kcuda', install_dir: get_option('includedir'))
import('pkgconfig').generate(core_library, description: 'JPEG 2000 and HTJ2K on NVIDIA GPUs')

command = executable('j2kcuda', command_sources,
  dependencies: [core, dependency('CLI11', include_type: 'system'), dependency('libpng', include_type: 'system')],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))

custom_target(output: 'j2kcuda.1', command: [command, '--manual'], capture: true,
  install: true, install_dir: get_option('mandir') / 'man1')
