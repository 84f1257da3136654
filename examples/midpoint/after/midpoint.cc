#include "midpoint.h"

int Midpoint(int low, int high) { return low + (high - low) / 2; }
