element_sources += files('test_live.cpp', 'test_mxf.cpp', 'test_parser.cpp', 'test_pictures.cpp', 'test_tracks.cpp')
