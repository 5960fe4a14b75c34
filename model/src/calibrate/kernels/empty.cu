// Does nothing, so that all of its time is the launch's.
extern "C" __global__ void empty() {}
