#include "csr.cuh"

extern "C" __global__ void clear(Tally* tally) { *tally = {}; }

extern "C" __global__ void hand_in(const Tally* tally, Tally* published) { *published = *tally; }
