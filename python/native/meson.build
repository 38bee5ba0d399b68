# The module j2kcuda._native. In a build tree there is one for `python3`, and one for the tests' Python.
array_modules = []
pythons = [import('python').find_installation(is_wheel ? '' : 'python3', pure: false, required: is_wheel)]
if not is_wheel and get_option('test_python') != ''
  pythons += import('python').find_installation(get_option('test_python'))
endif
if not pythons[0].found()
  subdir_done()
endif

# scripts/demo and scripts/test put nanobind in build-tools.
nanobind = run_command(pythons[0], '-c',
  'import sys; sys.path.append(sys.argv[1]); import nanobind; print(nanobind.__path__[0])',
  meson.project_source_root() / 'build-tools/nanobind', check: is_wheel)
if nanobind.returncode() != 0
  subdir_done()
endif
nanobind_root = nanobind.stdout().strip()
nanobind_arguments = ['-isystem', nanobind_root / 'include', '-DNDEBUG', '-DNB_COMPACT_ASSERTIONS']

arrays = static_library('arrays', array_sources, dependencies: core, gnu_symbol_visibility: 'hidden')

versions = []
foreach python : pythons
  headers = python.dependency(required: is_wheel, include_type: 'system')
  if not headers.found() or python.language_version() in versions
    continue
  endif
  versions += python.language_version()
  runtime = static_library('nanobind-' + python.language_version(), 'nanobind.cpp',
    cpp_args: [nanobind_arguments, '-isystem', nanobind_root / 'src', '-isystem', nanobind_root / 'ext/robin_map/include',
               '-fno-strict-aliasing'],
    dependencies: headers,
    gnu_symbol_visibility: 'hidden',
    override_options: ['optimization=1', 'unity=off'])
  array_modules += python.extension_module('_native', 'module.cpp',
    cpp_args: nanobind_arguments,
    link_with: [arrays, runtime],
    link_args: '-Wl,--exclude-libs,ALL',
    dependencies: [core, headers],
    override_options: ['optimization=1'],
    subdir: 'j2kcuda',
    install: is_wheel)
endforeach
if array_modules.length() > 0
  alias_target('arrays-for-python', array_modules)
endif
