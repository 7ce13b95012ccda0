#define RBF_SINGLE 1
#include "interp/network/nearest_loops.h"
