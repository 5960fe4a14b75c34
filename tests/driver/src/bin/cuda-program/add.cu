// Every argument takes 8 bytes, as the stand-in driver requires.
extern "C" __global__ void add(unsigned* to, size_t to_stride, const unsigned* from, size_t from_stride, size_t value) {
  to[threadIdx.x * to_stride] = from[threadIdx.x * from_stride] + value;
}
