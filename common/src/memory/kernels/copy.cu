// Copies words, 16 bytes at a time where both ends allow it.
extern "C" __global__ void copy_words(const unsigned* from, unsigned* to, size_t words) {
    size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x, stride = size_t(gridDim.x) * blockDim.x;
    size_t quads = (size_t(from) | size_t(to)) % sizeof(uint4) == 0 ? words / 4 : 0;
    for (size_t quad = first; quad < quads; quad += stride) {
        reinterpret_cast<uint4*>(to)[quad] = reinterpret_cast<const uint4*>(from)[quad];
    }
    for (size_t word = 4 * quads + first; word < words; word += stride) to[word] = from[word];
}
