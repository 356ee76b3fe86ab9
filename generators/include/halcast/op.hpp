// For the file that defines an op of your own: see docs/generators.md.
#pragma once

#include <Halide.h>

#include "generators/exact.hpp"
#include "generators/math/math.hpp"
