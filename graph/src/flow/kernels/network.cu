// Builds the residual network from a graph's rows, and reads the flows back from it.
//
// Only `lay_rows`, `lay_arcs` and `read_flows` touch the input, each in one coalesced stream.
#include <cub/block/block_scan.cuh>

#include "network.cuh"

constexpr u32 THREADS = 256;

static __device__ u32 item() { return blockIdx.x * THREADS + threadIdx.x; }

// These three agree with ../capacity.rs.
static __device__ u64 units(u32 capacity, double) { return capacity; }

static __device__ u64 units(u64 capacity, double) { return min(capacity, CEILING); }

static __device__ u64 units(double capacity, double scale) {
    return capacity > 0 ? min(max(__double2ull_ru(capacity * scale), 1ull), CEILING) : 0;
}

// The first index from `low` that is not `before`, or else `high`.
template <class Before>
static __device__ u32 partition_point(u32 low, u32 high, Before before) {
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (before(middle)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// A warp's lanes have neighbouring arcs, so they mostly read the same rows.
static __device__ u32 tail_of(u32 arc, const Row* rows, u32 vertices) {
    return partition_point(1, vertices, [&](u32 vertex) { return rows[vertex].first_arc <= arc; }) - 1;
}

static __device__ u32 first_arc_to(u32 head, const Link* links, u32 low, u32 high) {
    return partition_point(low, high, [&](u32 arc) { return links[arc].head < head; });
}

extern "C" __global__ void lay_rows(const u64* offsets, Row* rows, u32 vertices) {
    u32 vertex = item();
    if (vertex >= vertices) return;
    u32 first = offsets[vertex], arcs = offsets[vertex + 1] - first;
    rows[vertex] = {first, arcs, 0, arcs};
}

// In a mirrored graph, the nth of the arcs from one vertex to another is the mate of the nth back.
// The arc that leads to the shorter row searches for both.
extern "C" __global__ void pair_arcs(const Row* rows, Link* links, u32 vertices, u32 arcs) {
    u32 arc = item();
    if (arc >= arcs) return;
    u32 tail = tail_of(arc, rows, vertices), head = links[arc].head;
    Row own = rows[tail], other = rows[head];
    if (own.arcs == other.arcs ? tail < head : own.arcs < other.arcs) return;

    bool repeats = arc > own.first_arc && links[arc - 1].head == head;
    u32 nth = repeats ? arc - first_arc_to(head, links, own.first_arc, arc) : 0;
    u32 mate = first_arc_to(tail, links, other.first_arc, other.first_arc + other.arcs) + nth;
    links[arc].mate = mate;
    links[mate].mate = arc;
}

// Any other graph takes three steps. First, each arc books a place in its head's row.
extern "C" __global__ void count_reverses(Row* rows, Link* links, u32* next_slot, u32 arcs) {
    u32 arc = item();
    if (arc == 0) *next_slot = arcs;
    if (arc < arcs) links[arc].mate = atomicAdd(&rows[links[arc].head].slots, 1);
}

// Rows may lie in any order, so each block claims its slots without waiting for another.
extern "C" __global__ void place_reverses(Row* rows, u32* next_slot, u32 vertices) {
    using Scan = cub::BlockScan<u32, THREADS>;
    __shared__ Scan::TempStorage storage;
    __shared__ u32 first_of_block;

    u32 vertex = item(), before, total;
    u32 reverses = vertex < vertices ? rows[vertex].slots - rows[vertex].arcs : 0;
    Scan(storage).ExclusiveSum(reverses, before, total);
    if (threadIdx.x == 0) first_of_block = atomicAdd(next_slot, total);
    __syncthreads();
    if (vertex < vertices) rows[vertex].first_reverse = first_of_block + before;
}

extern "C" __global__ void lay_reverses(const Row* rows, Link* links, u64* residuals, u32 vertices, u32 arcs) {
    u32 arc = item();
    if (arc >= arcs) return;
    Link booked = links[arc];
    u32 mate = rows[booked.head].slot(booked.mate);
    links[arc].mate = mate;
    links[mate] = {tail_of(arc, rows, vertices), arc};
    residuals[mate] = 0;
}

#define FOR_CAPACITY(name, Capacity, Amount)                                                        \
    extern "C" __global__ void lay_arcs_##name(const u32* targets, const Capacity* capacities,      \
                                               Link* links, u64* residuals, double scale, u32 arcs) { \
        u32 arc = item();                                                                           \
        if (arc >= arcs) return;                                                                    \
        u32 head = targets[arc];                                                                    \
        residuals[arc] = units(capacities[arc], scale);                                             \
        links[arc] = {head, 0};                                                                     \
    }                                                                                               \
                                                                                                    \
    extern "C" __global__ void read_flows_##name(const Capacity* capacities, const u64* residuals,  \
                                                 Amount* flows, double scale, u32 arcs) {           \
        u32 arc = item();                                                                           \
        if (arc >= arcs) return;                                                                    \
        u64 capacity = units(capacities[arc], scale);                                               \
        flows[arc] = capacity - min(residuals[arc], capacity);                                      \
    }

FOR_CAPACITY(u32, u32, u32)
FOR_CAPACITY(u64, u64, u64)
FOR_CAPACITY(f64, double, u64)
