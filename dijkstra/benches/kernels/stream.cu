// Reads an array once, as fast as memory or the link allows.
extern "C" __global__ void stream(const uint4* packs, unsigned long long count, unsigned* sink) {
    unsigned seen = 0;
    for (auto pack = 1ull * blockIdx.x * blockDim.x + threadIdx.x; pack < count; pack += gridDim.x * blockDim.x) {
        uint4 words = packs[pack];
        seen |= words.x | words.y | words.z | words.w;
    }
    // The array is all zeros, which the compiler cannot know.
    if (seen != 0) *sink = seen;
}
