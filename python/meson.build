# The wheel. `gpu` and `meson_options.txt` are links to the top of the source tree.
project('j2kcuda', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'unity=on', 'unity_size=36'])

is_wheel = true
subdir('gpu')
subdir('native')
install_subdir('j2kcuda', install_dir: pythons[0].get_install_dir(), exclude_directories: ['__pycache__', 'farm/__pycache__'])
