bench_dependencies = [support, core, gstreamer, cuda_runtime]

executable('bench-decoder', 'decoder.cpp', dependencies: bench_dependencies, override_options: quick_to_compile)
executable('bench-encoder', 'encoder.cpp', dependencies: [bench_dependencies, gstreamer_cuda], override_options: quick_to_compile)
executable('bench-batch', 'batch.cpp', dependencies: bench_dependencies, override_options: quick_to_compile)

peer_root = get_option('nvjpeg2000')
if peer_root != ''
  # The wheel has no unversioned library, so it is linked by its path.
  executable('bench-peer', 'peer.cpp',
    cpp_args: ['-isystem', peer_root / 'include'],
    link_args: peer_root / 'lib/libnvjpeg2k.so.0',
    build_rpath: peer_root / 'lib',
    dependencies: bench_dependencies,
    override_options: quick_to_compile)
endif
