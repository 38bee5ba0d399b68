bench_dependencies = [support, api, gstreamer, cuda_runtime]

foreach name : ['batch', 'bus', 'contribution', 'dct', 'decoder', 'encoder', 'film', 'image', 'live', 'pipeline', 'sequence', 'streams', 'transcoder']
  executable('bench-' + name, name + '.cpp', dependencies: bench_dependencies, override_options: quick_to_compile)
endforeach
executable('bench-packages', 'packages.cpp', dependencies: [bench_dependencies, packages], override_options: quick_to_compile)

peer_root = get_option('nvjpeg2000')
if peer_root != ''
  # The wheels have no unversioned libraries, so they are linked by their paths.
  peer = declare_dependency(compile_args: ['-isystem', peer_root / 'include'], link_args: peer_root / 'lib/libnvjpeg2k.so.0')
  # nvJPEG is in the toolkit, or else its wheel's files lie beside nvJPEG2000's.
  if import('fs').exists(peer_root / 'lib/libnvjpeg.so.13')
    nvjpeg = declare_dependency(link_args: peer_root / 'lib/libnvjpeg.so.13')
  else
    nvjpeg = cpp.find_library('nvjpeg', dirs: [cuda_root / 'lib64', cuda_root / 'lib'], required: false)
  endif
  executable('bench-peer', 'peer.cpp',
    build_rpath: peer_root / 'lib',
    dependencies: [bench_dependencies, peer],
    override_options: quick_to_compile)
  executable('bench-peer-transcoder', 'peer_transcoder.cpp',
    cpp_args: '-DJ2KCUDA_HAVE_NVJPEG=@0@'.format(nvjpeg.found().to_int()),
    build_rpath: peer_root / 'lib',
    dependencies: [bench_dependencies, peer, nvjpeg],
    override_options: quick_to_compile)
endif
