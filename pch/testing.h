#include <gmock/gmock.h>

#include <random>

#include "gstreamer.h"
