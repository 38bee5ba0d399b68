plugin_sources += files(
  'caps.cpp',
  'input_framer.cpp',
  'presenter.cpp',
  'register.cpp',
  'session.cpp',
  'settings.cpp',
)
