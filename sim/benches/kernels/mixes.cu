// Mixes of instructions. Each thread ends by reporting its clock, which counts its instructions.
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 THREADS = 256;

__device__ u32 thread() { return blockIdx.x * THREADS + threadIdx.x; }

__device__ void finish(u32* data, u64* instructions, u32 result) {
    data[thread()] = result;
    instructions[thread()] = clock64();
}

extern "C" __global__ void integers(u32* data, u64* instructions, u32 rounds) {
    u32 state = thread();
    for (u32 round = 0; round < rounds; round++) state = (state ^ state >> 15) * 0x2c1b3c6d + round;
    finish(data, instructions, state);
}

extern "C" __global__ void floats(u32* data, u64* instructions, u32 rounds) {
    float x = thread(), pull = 0;
    for (u32 round = 0; round < rounds; round++) {
        float gap = x - round, inverse = rsqrtf(gap * gap + 0.01f);
        pull += gap * inverse * inverse * inverse;
    }
    finish(data, instructions, __float_as_uint(pull));
}

extern "C" __global__ void global_memory(u32* data, u64* instructions, u32 rounds) {
    u32 sum = 0;
    for (u32 round = 0; round < rounds; round++) sum += data[(thread() + 37 * round) % THREADS];
    finish(data, instructions, sum);
}

extern "C" __global__ void barriers_and_shuffles(u32* data, u64* instructions, u32 rounds) {
    __shared__ u32 shared[THREADS];
    u32 value = thread();
    for (u32 round = 0; round < rounds; round++) {
        shared[threadIdx.x] = value + __shfl_xor_sync(~0u, value, 1);
        __syncthreads();
        value = shared[(threadIdx.x + round) % THREADS];
        __syncthreads();
    }
    finish(data, instructions, value);
}

extern "C" __global__ void divergence(u32* data, u64* instructions, u32 rounds) {
    u32 steps = 0;
    for (u32 round = 0; round < rounds / 64; round++) {
        for (u64 n = thread() + round + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    }
    finish(data, instructions, steps);
}
