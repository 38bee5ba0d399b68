core_sources += files('test_jpeg.cpp', 'test_recoding.cpp')

# The test data is among these, since the emulated device would take too long over it.
element_sources += files('test_command.cpp', 'test_element.cpp')
