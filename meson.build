project('j2kcuda', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  # Most of the compiler's time goes to system headers, so sources are compiled in groups.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'unity=on', 'unity_size=36'])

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

subdir('gpu')
subdir('gst')
subdir('handoff')
subdir('tests')

documentation = get_option('datadir') / 'doc' / meson.project_name()
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: documentation)
install_subdir('docs', install_dir: documentation)
install_subdir('pipelines', install_dir: documentation, exclude_directories: '__pycache__')

summary('CUDA backend', have_cuda, bool_yn: true)
