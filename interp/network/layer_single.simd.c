#define RBF_SINGLE 1
#include "interp/network/layer_loops.h"
