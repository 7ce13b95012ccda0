#define RBF_SINGLE 0
#include "interp/network/layer_loops.h"
