plugin_sources += files('register.cpp')
