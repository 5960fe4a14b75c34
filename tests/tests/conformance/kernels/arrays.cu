// The least that can read, write and overwrite an array.

extern "C" __global__ void add(const unsigned* from, unsigned* to, unsigned count) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) to[index] += from[index];
}

extern "C" __global__ void fill(unsigned* to, unsigned value, unsigned count) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) to[index] = value;
}
