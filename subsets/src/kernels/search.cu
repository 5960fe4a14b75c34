// Each thread tries a run of cases. case.rs says what a case and its shortfall are.
#include <cub/block/block_reduce.cuh>

#include "../../../common/include/prelude.cuh"

constexpr u32 MOST_NUMBERS = 40;
constexpr u32 GROUP = 256;

struct alignas(16) Candidate {
    u64 shortfall, which;
};

__device__ Candidate better(Candidate a, Candidate b) {
    return b.shortfall < a.shortfall || (b.shortfall == a.shortfall && b.which < a.which) ? b : a;
}

// Reads the numbers once for the block, since they may lie across a link.
__device__ const u64* fetch(const u64* numbers, u32 count) {
    __shared__ u64 near[MOST_NUMBERS];
    if (threadIdx.x < count) near[threadIdx.x] = numbers[threadIdx.x];
    __syncthreads();
    return near;
}

__device__ u64 chosen_sum(const u64* numbers, u32 count, u64 which) {
    u64 sum = 0;
    for (u32 bit = 0; bit < count; ++bit, which >>= 1)
        if (which & 1) sum += numbers[bit];
    return sum;
}

// Adds up every case afresh, and reports each thread's best.
extern "C" __global__ void textbook(const u64* numbers, u32 count, u64 half, u32 first_block, u64 cases,
                                    Candidate* found) {
    numbers = fetch(numbers, count);
    u64 first = ((first_block + blockIdx.x) * blockDim.x + threadIdx.x) * cases;
    Candidate best = {~0ull, first};
    for (u64 which = first; which < first + cases; ++which)
        best = better(best, {half - chosen_sum(numbers, count, which), which});
    found[thread_in_grid()] = best;
}

// Looks up the sums of the low bits, so a case costs a subtraction and a minimum. Reports the
// block's best group, and leaves the host to find the case within it.
extern "C" __global__ void __launch_bounds__(GROUP)
    tuned(const u64* numbers, u32 count, u64 half, u32 first_block, u64 cases, Candidate* found) {
    using Reduce = cub::BlockReduce<Candidate, GROUP>;
    __shared__ Reduce::TempStorage storage;
    __shared__ u64 low_sums[GROUP];
    numbers = fetch(numbers, count);
    low_sums[threadIdx.x] = chosen_sum(numbers, count, threadIdx.x);
    __syncthreads();

    u64 first = ((first_block + blockIdx.x) * GROUP + threadIdx.x) * cases;
    Candidate best = {~0ull, first};
    for (u64 group = first; group < first + cases; group += GROUP) {
        u64 room = half - chosen_sum(numbers, count, group), least = ~0ull;
#pragma unroll 32
        for (u32 low = 0; low < GROUP; ++low) least = min(least, room - low_sums[low]);
        best = better(best, {least, group});
    }
    best = Reduce(storage).Reduce(best, [](Candidate a, Candidate b) { return better(a, b); });
    if (threadIdx.x == 0) found[blockIdx.x] = best;
}
