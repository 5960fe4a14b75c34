// Global, constant, local and generic memory.
using u32 = unsigned int;
using u64 = unsigned long long;

extern "C" __global__ void gather(const u32* from, u32* to, u32 stride) { to[threadIdx.x] = from[threadIdx.x * stride]; }

extern "C" __global__ void count(u32* counter) { atomicAdd(counter, 1); }

extern "C" __global__ void widen(const char4* from, int4* to) {
    char4 bytes = from[threadIdx.x];
    to[threadIdx.x] = {bytes.w, bytes.z, bytes.y, bytes.x};
}

extern "C" __global__ void atomics(u32* words) {
    u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&words[0], thread);
    atomicMin(reinterpret_cast<int*>(&words[1]), 50 - int(thread));
    atomicMax(&words[2], thread);
    atomicOr(&words[3], 1 << thread % 8);
    atomicAnd(&words[4], ~(1 << thread % 8));
    atomicXor(&words[5], thread + 1);
    atomicInc(&words[6], 6);
    atomicDec(&words[7], 6);
    atomicAdd(reinterpret_cast<u64*>(&words[8]), 1ull << 31);
    atomicAdd(reinterpret_cast<float*>(&words[10]), 0.5f);
}

__constant__ u32 PRIMES[] = {2, 3, 5, 7};
__device__ u32 calls = 10;

extern "C" __global__ void note_call() { calls++; }
extern "C" __global__ void read_variables(u32* out) { out[threadIdx.x] = calls * PRIMES[threadIdx.x]; }

// Takes generic addresses, since it cannot know its callers' spaces.
__device__ __noinline__ uint2 ends(const u32* values, u32 count) { return {values[0], values[count - 1]}; }

struct Table {
    char tag;
    u32 entries[4];
};

extern "C" __global__ void every_space(u32* out, char first, Table table) {
    __shared__ u32 shared[4];
    u32 thread = threadIdx.x, local[4];
    for (u32 i = 0; i < 4; i++) local[i] = 10 * thread + i;
    shared[thread] = 100 * thread;
    __syncthreads();
    uint2 of_local = ends(local, thread + 1), of_shared = ends(shared, thread + 1);
    out[thread] = first + of_local.y + of_shared.x + of_shared.y + table.entries[thread];
}

extern "C" __global__ void choose(u32* values) {
    u32& value = values[threadIdx.x];
    switch (value) {
        case 0: value = 7; break;
        case 1: atomicAdd(&value, 20); break;
        case 2: atomicOr(&value, 32); break;
        case 3: atomicXor(&value, 41); break;
        case 4: atomicMax(&value, 50); break;
        case 5: atomicSub(&value, 5); break;
        case 6: atomicExch(&value, 70); break;
    }
}
