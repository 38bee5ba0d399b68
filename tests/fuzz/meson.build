# A project of its own, since it needs Clang and only a part of the sources. scripts/fuzz builds it.
project('j2kcuda-fuzz', 'cpp',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=1', 'debug=false', 'warning_level=2', 'werror=true',
                    'unity=on', 'unity_size=36'])

sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
add_project_arguments(sanitizers,
  '-fsanitize-address-use-after-return=never', '-gline-tables-only', '-fno-strict-aliasing',
  '-D_GLIBCXX_ASSERTIONS', '-DJ2KCUDA_HAVE_CUDA=0', '-DJ2KCUDA_VERSION=""',
  '-Wno-missing-field-initializers', '-Wno-unknown-pragmas', '-Wno-pass-failed', '-Wno-deprecated-declarations',
  language: 'cpp')

includes = include_directories('..', '../../gpu', '../../gpu/include', '../../gst')
libraries = [dependency('boost', modules: ['context'], include_type: 'system')]
foreach name : ['gstreamer-audio-1.0', 'gstreamer-base-1.0', 'gstreamer-mpegts-1.0', 'gstreamer-video-1.0', 'lcms2', 'libjpeg',
                'libcrypto', 'libpng', 'libxml-2.0', 'zlib']
  libraries += dependency(name, include_type: 'system')
endforeach

# Tracing comparisons helps a parser past its magic numbers, and only slows the other code.
counters = 'inline-8bit-counters,pc-table'
groups = {
  'parsers': [counters + ',trace-cmp', {
    'gpu/formats/j2k': [
      'boxes', 'colour/colorimetry_names', 'colour/colour_boxes', 'colour/colour_description', 'framing', 'header', 'header_reading',
      'layout', 'markers', 'metadata_boxes', 'packets/packets', 'packets/progression', 'parameters', 'profiles', 'recoded_form', 'scan',
      'wrapping'],
    'gpu/formats/jpeg': ['framing', 'reader', 'segments', 'sequential_scan'],
    'gpu/formats/matroska': ['video_labels'],
    'gpu/formats/mxf': ['descriptors', 'essence', 'index', 'klv', 'metadata', 'partition', 'reader', 'sound'],
    'gpu/formats/encryption': ['decryptor', 'kdm', 'keys'],
    'gpu/formats/package': ['asset_map', 'hashing', 'packing_list', 'playlist', 'timeline', 'xml'],
    'gpu/formats/rtp': ['field_pairing', 'payload', 'reassembly'],
    'gpu/formats/ts': ['file_index', 'packet', 'pes', 'sections', 'sound', 'video'],
    'gst/ts': ['file_survey', 'programme_reader', 'programmes', 'typefind'],
    'gpu/formats/stills': ['png_chunks', 'reader'],
    'gst': ['common/framing/container_labels', 'common/framing/frame_assembler', 'common/framing/frame_gatherer', 'common/framing/matroska_labels', 'parse/typefind', 'transcode/input_framer'],
  }],
  'stages': [counters, {
    'gpu/formats/j2k': ['frame_writer', 'header_writer', 'packets/packet_writer'],
    'gpu/jobs/decode': ['block_plan', 'coded_plan', 'decode_plan', 'plane_plan'],
    'gpu/runtime': ['trace', 'worker_pool'],
    'gpu/stages/bands': ['band_reference', 'band_rendering'],
    'gpu/stages/blocks': ['classic/decode_reference', 'decode_reference', 'ht/decode_reference', 'sorter'],
    'gpu/stages/huffman': ['code_table', 'huffman_plan'],
    'gpu/stages/image': ['conversion_colours', 'conversion_plan', 'conversion_reference', 'rendering', 'resampling'],
    'gpu/stages/image/colour': ['colour_mapping', 'colour_math', 'icc', 'transfer_functions'],
    'gpu/stages/transform': ['dct_reference', 'synthesis_reference'],
    'gst': ['common/caps/coded_caps', 'common/caps/video_formats', 'common/memory/cuda_bridge', 'common/memory/deepstream',
            'common/tracks/picture_caps',
            'common/tracks/sound_layout', 'common/tracks/timing', 'package/contents'],
  }],
  'targets': [counters, {'tests/fuzz': ['main']}],
  'kernels': [counters, {'tests/simt': ['block_kernels', 'emulated_device', 'emulation']}],
}

parts = []
foreach group, contents : groups
  sources = []
  foreach folder, names : contents[1]
    foreach name : names
      sources += '../..' / folder / name + '.cpp'
    endforeach
  endforeach
  parts += static_library(group, sources,
    cpp_args: '-fsanitize-coverage=' + contents[0],
    include_directories: includes,
    dependencies: libraries,
    pic: false)
endforeach

executable('fuzzer', link_whole: parts, link_args: [sanitizers, '-fsanitize=fuzzer', '-no-pie'], dependencies: libraries)
