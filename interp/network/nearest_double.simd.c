#define RBF_SINGLE 0
#include "interp/network/nearest_loops.h"
