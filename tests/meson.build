test_dependencies = []
foreach name : ['gtest', 'gmock', 'libopenjp2', 'liblzma', 'glib-2.0', 'gstreamer-check-1.0', 'gstreamer-app-1.0']
  test_dependencies += dependency(name, required: get_option('tests'), include_type: 'system')
endforeach
gtest_main = dependency('gtest_main', required: get_option('tests'), include_type: 'system')
boost_context = dependency('boost', modules: ['context'], required: get_option('tests'), include_type: 'system')
foreach needed : test_dependencies + [gtest_main, boost_context]
  if not needed.found()
    subdir_done()
  endif
endforeach

test_includes = [include_directories('.', '../gst'), core_includes]
quick_to_compile = ['optimization=1']

support = declare_dependency(
  include_directories: test_includes,
  dependencies: test_dependencies,
  link_with: static_library('support',
    'support/conformance.cpp',
    'support/conversion_reference.cpp',
    'support/files.cpp',
    'support/image.cpp',
    'support/openjpeg.cpp',
    'support/openjph.cpp',
    cpp_args: '-DJ2KCUDA_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    include_directories: test_includes,
    dependencies: test_dependencies,
    override_options: quick_to_compile))

core_sources = files(
  'colour/test_kernels.cpp',
  'core/decoding.cpp',
  'core/encoding.cpp',
  'core/random_streams.cpp',
  'core/test_bands.cpp',
  'core/test_codestreams.cpp',
  'core/test_colour.cpp',
  'core/test_comparison.cpp',
  'core/test_damage.cpp',
  'core/test_encoding.cpp',
  'core/test_engine.cpp',
  'core/test_files.cpp',
  'core/test_interface.cpp',
  'core/test_profiles.cpp',
  'core/test_properties.cpp',
  'core/test_rate_shortcuts.cpp',
  'core/test_runtime.cpp',
  'core/test_sequences.cpp',
  'inference/test_kernels.cpp',
  'transcode/test_huffman.cpp',
  'transcode/test_jpeg.cpp',
  'transcode/test_recoding.cpp',
)
element_sources = files(
  'colour/test_conversions.cpp',
  'colour/test_evidence.cpp',
  'colour/test_released.cpp',
  'colour/test_scaling.cpp',
  'elements/harness.cpp',
  'elements/test_backends.cpp',
  'elements/test_command.cpp',
  'elements/test_cuda_streams.cpp',
  'elements/test_encoder.cpp',
  'elements/test_endurance.cpp',
  'elements/test_flow.cpp',
  'elements/test_formats.cpp',
  'elements/test_framing.cpp',
  'elements/test_limits.cpp',
  'elements/test_logging.cpp',
  'elements/test_memory.cpp',
  'elements/test_pipelines.cpp',
  'elements/test_reencoding.cpp',
  'elements/test_short_buffers.cpp',
  'inference/test_batches.cpp',
  'inference/test_statistics.cpp',
  'ingest/test_labels.cpp',
  'ingest/test_live.cpp',
  'ingest/test_mxf.cpp',
  'ingest/test_parser.cpp',
  'ingest/test_pictures.cpp',
  'ingest/test_sequence.cpp',
  'ingest/test_tracks.cpp',
  'package/test_bad_packages.cpp',
  'package/test_encryption.cpp',
  'package/test_samples.cpp',
  'package/test_sound.cpp',
  'package/test_timelines.cpp',
  'package/test_tools.cpp',
  'transcode/test_command.cpp',
  'transcode/test_element.cpp',
)
emulated_sources = files(
  'simt/block_kernels.cpp',
  'simt/emulated_device.cpp',
  'simt/emulation.cpp',
  'simt/encode_kernels.cpp',
  'simt/inference_kernels.cpp',
  'simt/kernels.cpp',
)

# Compiled once, and linked against both the real library and the emulated one.
core_cases = static_library('core-cases', core_sources,
  dependencies: [support, core_dependencies],
  override_options: ['optimization=0'])

core_tests = executable('core-tests', link_whole: core_cases, dependencies: [support, api, gtest_main])

# Apart from the host's sources, since a kernel and its reference use the same names.
emulation_arguments = ['-fno-strict-aliasing', '-Wno-unknown-pragmas']
emulation_options = quick_to_compile + ['unity=off']

sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
emulated_tests = executable('emulated-tests', host_sources, api_sources,
  link_whole: [core_cases, static_library('checked-emulation', emulated_sources,
    cpp_args: [emulation_arguments, sanitizers, '-g1'],
    dependencies: [support, boost_context],
    override_options: emulation_options)],
  cpp_args: [sanitizers, '-g1'],
  link_args: sanitizers,
  dependencies: [support, core_dependencies, boost_context, gtest_main],
  override_options: quick_to_compile)

# ThreadSanitizer cannot follow the emulation's fibers, so only the host's code is instrumented.
executable('race-tests', host_sources, api_sources,
  link_whole: [
    static_library('race-cases', 'core/decoding.cpp', 'core/encoding.cpp', 'core/test_engine.cpp', 'core/test_interface.cpp',
      cpp_args: ['-fsanitize=thread', '-g1'],
      dependencies: [support, core_dependencies],
      override_options: ['optimization=0'],
      build_by_default: false),
    static_library('plain-emulation', emulated_sources,
      cpp_args: [emulation_arguments, '-DJ2KCUDA_NO_ADDRESS_SANITIZER'],
      dependencies: [support, boost_context],
      override_options: emulation_options,
      build_by_default: false)],
  cpp_args: ['-fsanitize=thread', '-g1'],
  link_args: '-fsanitize=thread',
  dependencies: [support, core_dependencies, boost_context, gtest_main],
  override_options: quick_to_compile,
  build_by_default: false)

element_tests = executable('element-tests', element_sources,
  cpp_args: cuda_define,
  dependencies: [support, api, core_dependencies, command_dependencies, transports, handoff, gstreamer, gstreamer_cuda, have_cuda ? cuda_runtime : []],
  override_options: ['optimization=0'])

executable('fuzz-seeds', 'fuzz/seeds.cpp', '../gst/ts/tables.cpp',
  dependencies: [support, api, core_dependencies, packages, transports, mpegts, gstreamer],
  override_options: ['optimization=0'])

test_environment = environment({
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
})
test_environment.prepend('PATH', meson.project_build_root() / 'gpu')

# The emulated device answers to the CUDA backend's name, so its program runs the same cases. It is
# slow, so it runs in two halves.
runs = {'core': [core_tests, []], 'elements': [element_tests, []]}
runs += {'emulated-files': [emulated_tests, '--gtest_filter=Conformance*:Wild*']}
runs += {'emulated-rest': [emulated_tests, '--gtest_filter=-Conformance*:Wild*']}
foreach name, run : runs
  test(name, run[0], args: run[1], env: test_environment, depends: [plugin, command], protocol: 'gtest',
       priority: name.startswith('emulated') ? 1 : 0, timeout: 1200)
endforeach

if get_option('test_python') != ''
  python_environment = test_environment
  python_environment.set('J2KCUDA_LIBRARY', handoff_library.full_path())
  python_environment.prepend('PYTHONPATH', meson.project_source_root() / 'python')
  test('python', find_program(get_option('test_python')),
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir() / 'python',
           '--junitxml', meson.project_build_root() / 'python.xml'],
    env: python_environment, depends: [plugin, command, handoff_library, array_modules], timeout: 1200)
endif

if have_cuda
  subdir('bench')
endif
