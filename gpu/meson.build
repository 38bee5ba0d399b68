# Also read by python/meson.build, which sets is_wheel and needs only what the arrays do.
cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-DJ2KCUDA_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wno-missing-field-initializers',
  language: 'cpp')
threads = dependency('threads')

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', version: '>= 12.5', required: get_option('cuda'))
have_cuda = nvcc.found()
if have_cuda
  cuda_root = import('fs').parent(import('fs').parent(
    run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
  cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
  # Linked statically, so that the plugin loads where there is neither a toolkit nor a driver.
  cuda_runtime = declare_dependency(dependencies: [
    cuda_headers,
    cpp.find_library('cudart_static', dirs: [cuda_root / 'lib64', cuda_root / 'lib']),
    cpp.find_library('dl'),
    cpp.find_library('rt'),
    threads,
  ])
endif

core_includes = include_directories('.', 'include')
core_dependencies = [threads, dependency('lcms2', include_type: 'system'), is_wheel ? [] : dependency('libjpeg', include_type: 'system')]

host_files = {
  'engine': ['engine', 'job_queue', 'launcher'],
  'formats/j2k': ['boxes', 'frame_writer', 'framing', 'header', 'header_reading', 'header_writer', 'metadata_boxes', 'layout', 'markers',
    'parameters', 'profiles', 'recoded_form', 'scan', 'wrapping'],
  'formats/j2k/colour': ['colorimetry_names', 'colour_boxes', 'colour_description'],
  'formats/j2k/packets': ['packet_writer', 'packets', 'progression'],
  'formats/jpeg': ['framing', 'reader', 'segments', 'sequential_scan', 'writer'],
  'formats/matroska': ['video_labels'],
  'formats/mxf': ['descriptors', 'essence', 'index', 'klv', 'metadata', 'partition', 'reader', 'sound'],
  'io': ['files', 'name_list', 'name_pattern', 'sequence'],
  'jobs/comparison': ['compared_picture', 'comparison_job'],
  'jobs/decode': ['block_plan', 'coded_plan', 'decode_job', 'decode_plan', 'plane_plan'],
  'jobs/encode': ['encode_choices', 'encode_job', 'encode_plan', 'input_preparation'],
  'jobs/tensor': ['statistics_job', 'tensor_job'],
  'jobs/transcode': ['jpeg_jobs', 'recode_job', 'recode_plan', 'transcode_planner'],
  'runtime': ['memory_pool', 'trace', 'worker_pool'],
  'stages/bands': ['band_reference', 'band_rendering'],
  'stages/blocks': ['decode_reference', 'encode_reference', 'sorter'],
  'stages/blocks/classic': ['decode_reference', 'encode_reference'],
  'stages/blocks/ht': ['decode_reference', 'encode_reference'],
  'stages/comparison': ['comparison_reference'],
  'stages/huffman': ['code_table', 'huffman_plan'],
  'stages/image': ['conversion_colours', 'conversion_plan', 'conversion_reference', 'rendering', 'resampling',
    'v210_reference'],
  'stages/image/colour': ['colour_mapping', 'colour_math', 'icc', 'transfer_functions'],
  'stages/tensor': ['integer_estimate', 'statistics_reference', 'tensor_plan', 'tensor_reference',
    'tensor_settings'],
  'stages/transform': ['analysis_reference', 'dct_reference', 'synthesis_reference'],
}
host_sources = []
foreach folder, names : host_files
  if is_wheel and folder in ['formats/jpeg', 'formats/matroska', 'formats/mxf', 'jobs/transcode']
    continue
  endif
  foreach name : names
    host_sources += files(folder / name + '.cpp')
  endforeach
endforeach

kernel_files = {
  'runtime': ['probe_kernel', 'transfer_kernels'],
  'stages/bands': ['band_kernels'],
  'stages/blocks': ['decode_kernels', 'encode_kernels'],
  'stages/blocks/classic': ['decode_kernels', 'encode_kernels'],
  'stages/blocks/ht': ['decode_kernels', 'encode_kernels', 'refine_kernels'],
  'stages/comparison': ['comparison_kernels'],
  'stages/huffman': ['huffman_kernels'],
  'stages/image': ['conversion_kernels', 'resampling_kernels', 'v210_kernels'],
  'stages/tensor': ['statistics_kernels', 'tensor_kernels'],
  'stages/transform': ['analysis_kernels', 'dct_kernels', 'synthesis_kernels'],
}

codec_api_sources = files('api/decoder.cpp', 'api/encoder.cpp', 'api/picture_planner.cpp')
api_sources = codec_api_sources + files('api/transcoder.cpp')
array_sources = codec_api_sources + files(
  'arrays/decode_run.cpp', 'arrays/decoding.cpp', 'arrays/encoding.cpp', 'arrays/loading.cpp', 'arrays/source.cpp', 'arrays/station.cpp')

# A program that only decodes should not need libpng, so the stills are built into the command.
command_sources = files(
  'cli/check.cpp', 'cli/convert.cpp', 'cli/converter.cpp', 'cli/decode.cpp', 'cli/destination.cpp',
  'cli/describe_picture.cpp', 'cli/describe_tracks.cpp', 'cli/source_frame.cpp', 'cli/file_list.cpp', 'cli/info.cpp', 'cli/record.cpp', 'formats/stills/png_chunks.cpp',
  'cli/main.cpp', 'cli/verification.cpp', 'cli/worker.cpp', 'cli/migration/migrate.cpp', 'cli/migration/track_migration.cpp',
  'cli/checking/package_check.cpp', 'cli/checking/picture_check.cpp', 'cli/checking/report.cpp', 'cli/checking/report_page.cpp',
  'cli/checking/track_check.cpp', 'cli/checking/track_structure.cpp', 'formats/stills/reader.cpp', 'formats/stills/writer.cpp')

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
  foreach folder, names : kernel_files
    foreach name : names
      stem = (folder / name).underscorify()
      device_sources += custom_target(input: folder / name + '.cu', output: stem + '.o', depfile: stem + '.d',
        command: [ccache.found() ? ccache : [], nvcc, nvcc_arguments, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
    endforeach
  endforeach
else
  device_sources = files('stages/without_cuda.cpp')
endif

# A wheel has a hidden copy of its own, which must not stand in for that of an installed plugin.
if is_wheel
  core = declare_dependency(include_directories: core_includes,
    dependencies: [core_dependencies, have_cuda ? cuda_runtime : []],
    link_with: static_library('core', host_sources, device_sources,
      include_directories: core_includes,
      dependencies: [core_dependencies, have_cuda ? cuda_headers : []],
      gnu_symbol_visibility: 'hidden'))
  subdir_done()
endif

# All that the public library, the command and the plugin share. It has no stable interface, so its name holds the
# version. It is a shared library so that a process has one engine, whichever of them it uses.
core_library = shared_library('j2kcuda-core-' + meson.project_version(), host_sources, device_sources,
  include_directories: core_includes,
  dependencies: [core_dependencies, have_cuda ? cuda_runtime : []],
  cpp_args: '-fno-semantic-interposition',
  link_args: '-Wl,--exclude-libs,ALL',
  install: true)
core = declare_dependency(link_with: core_library, include_directories: core_includes, dependencies: threads)

public_library = shared_library('j2kcuda', api_sources,
  dependencies: core,
  cpp_args: '-fvisibility-inlines-hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'api/exports.map',
  link_depends: 'api/exports.map',
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN')
api = declare_dependency(link_with: public_library, dependencies: core)

install_subdir('include/j2kcuda', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'j2kcuda', libraries: ['-L${libdir}', '-lj2kcuda'],
  description: 'JPEG 2000 and HTJ2K on NVIDIA GPUs')

# Only the plugin sends and receives streams.
transports = declare_dependency(dependencies: core,
  link_with: static_library('transports',
    'formats/rtp/field_pairing.cpp', 'formats/rtp/payload.cpp', 'formats/rtp/reassembly.cpp',
    'formats/ts/file_index.cpp', 'formats/ts/multiplexer.cpp', 'formats/ts/packet.cpp', 'formats/ts/pes.cpp',
    'formats/ts/sections.cpp', 'formats/ts/sound.cpp', 'formats/ts/video.cpp',
    gnu_symbol_visibility: 'hidden',
    dependencies: core))

# Packages and decryption are built into the plugin and the command, so that a program which only decodes needs
# neither libxml2 nor OpenSSL.
package_dependencies = [core, dependency('libxml-2.0', include_type: 'system'),
                        dependency('libcrypto', version: '>= 3.0', include_type: 'system')]
packages = declare_dependency(dependencies: package_dependencies,
  link_with: static_library('packages',
    'formats/encryption/decryptor.cpp', 'formats/encryption/kdm.cpp', 'formats/encryption/keys.cpp',
    'formats/package/asset_map.cpp', 'formats/package/delivery.cpp', 'formats/package/package.cpp',
    'formats/package/playlist.cpp', 'formats/package/timeline.cpp', 'formats/package/xml.cpp',
    'formats/package/hashing.cpp', 'formats/package/packing_list.cpp',
    cpp_args: '-DOPENSSL_API_COMPAT=10101',
    gnu_symbol_visibility: 'hidden',
    dependencies: package_dependencies))

writer_sources = []
foreach folder, names : {
  'formats/mxf/writing': ['file_writer', 'picture_rules', 'picture_sets', 'picture_writer', 'rewriter', 'sets', 'sound_writer'],
  'formats/package/writing': ['documents', 'migration', 'package_writer', 'xml_tree'],
}
  foreach name : names
    writer_sources += files(folder / name + '.cpp')
  endforeach
endforeach
package_writers = declare_dependency(dependencies: packages,
  link_with: static_library('package-writers', writer_sources, gnu_symbol_visibility: 'hidden', dependencies: packages))

command_dependencies = [package_writers]
foreach name : ['CLI11', 'lcms2', 'libebur128', 'libpng', 'libxxhash', 'nlohmann_json']
  command_dependencies += dependency(name, include_type: 'system')
endforeach
command = executable('j2kcuda', command_sources,
  dependencies: [api, command_dependencies],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))

custom_target(output: 'j2kcuda.1', command: [command, '--manual'], capture: true,
  install: true, install_dir: get_option('mandir') / 'man1')
