// A union-find forest in which a parent is smaller than its children, so that a root is the least of its tree.
#include "../../parts/border.cuh"

// A lane walks a row up to this long by itself. The warp shares a longer one.
constexpr u32 LANE_ARCS = 8;

// The vertices that are sampled to find the giant component.
constexpr u32 SAMPLES = THREADS;

struct Forest {
    u32* parents;

    // Through the multiprocessor's own cache, or every warp would queue for the giant's root. A stale
    // parent is still an ancestor, and a stale root is found out by the swap that hooks it.
    __device__ u32 parent(u32 vertex) const { return __ldca(parents + vertex); }

    // Points each vertex on the way at its grandparent.
    __device__ u32 root(u32 vertex) const {
        u32 above = parent(vertex);
        if (above == vertex) return vertex;
        for (u32 next; (next = parent(above)) != above; vertex = above, above = next) parents[vertex] = next;
        return above;
    }

    // For all vertices at once, in ascending order: each then leaps by what those above it have gained.
    __device__ void point_at_root(u32 vertex) const {
        for (u32 above = parent(vertex), next; (next = parent(above)) != above; above = next) parents[vertex] = next;
    }

    __device__ void unite(u32 one, u32 other) const {
        one = root(one), other = root(other);
        while (one != other) {
            const u32 low = min(one, other), high = max(one, other);
            const u32 found = atomicCAS(parents + high, high, low);
            if (found == high) return;
            one = root(found), other = low;
        }
    }
};

// Hooks each vertex onto its least neighbour, which takes no atomics, and keeps the second for `link`.
extern "C" __global__ void plant(CSR_PART, u32* parents, u32* seconds, u32 vertices) {
    const u32 vertex = thread_index();
    u32 parent = vertex;
    u64 bytes = 0;
    if (span.owns(vertex)) {
        const Row row = Csr{offsets, targets, span}[vertex];
        const u32 least = row.length > 0 ? row[0] : vertex, second = row.length > 1 ? row[1] : vertex;
        parent = min(vertex, least);
        seconds[vertex - span.first] = least > vertex ? least : second;
        bytes = row_bytes(min(row.length, 2));
    }
    if (vertex < vertices) parents[vertex] = parent;
    tally->add(bytes);
}

extern "C" __global__ void link(Span span, const u32* seconds, u32* parents) {
    for (u32 first = blockIdx.x * THREADS; first < span.count; first += gridDim.x * THREADS) {
        const u32 index = first + threadIdx.x, vertex = span.first + index;
        const u32 second = index < span.count ? seconds[index] : vertex;
        if (index < span.count) Forest{parents}.point_at_root(vertex);
        // The second neighbour is often in the same warp, and then is found at its root.
        __syncwarp();
        if (second != vertex) Forest{parents}.unite(vertex, second);
    }
}

// One block finds the commonest root among evenly scattered vertices.
extern "C" __global__ void elect(Span span, u32* parents, u32* giant) {
    __shared__ u32 votes[SAMPLES];
    __shared__ u64 winner;
    constexpr u32 GOLDEN = 0x9e3779b9;
    const u32 own = Forest{parents}.root(span.first + __umulhi(threadIdx.x * GOLDEN, span.count));
    votes[threadIdx.x] = own;
    if (threadIdx.x == 0) winner = 0;
    __syncthreads();
    u32 tally = 0;
    for (u32 vote : votes) tally += vote == own;
    atomicMax(&winner, u64{tally} << 32 | own);
    __syncthreads();
    if (threadIdx.x == 0) *giant = static_cast<u32>(winner);
}

extern "C" __global__ void pass_on(const u32* giant, u32* copy) { *copy = *giant; }

// Follows every arc of the vertices outside the giant. An arc that leaves it is met from the other end.
extern "C" __global__ void finish(CSR_PART, u32* parents, const u32* giant) {
    const Forest forest{parents};
    const u32 vertex = span.first + thread_index();
    const bool is_outside = thread_index() < span.count && forest.root(vertex) != forest.root(__ldg(giant));
    if (!__syncthreads_or(is_outside)) return;

    const Row row = is_outside ? Csr{offsets, targets, span}[vertex] : Row{};
    tally->add(is_outside ? row_bytes(row.length) : 0);
    if (row.length <= LANE_ARCS) {
        for (u32 arc = 0; arc < row.length; ++arc) forest.unite(vertex, row[arc]);
    }
    for_each_asking_lane(row.length > LANE_ARCS, [&](u32 lane) {
        const Row shared = row.of_lane(lane);
        const u32 owner = vertex - lane_index() + lane;
        for (u32 arc = lane_index(); arc < shared.length; arc += WARP) forest.unite(owner, shared[arc]);
    });
}

extern "C" __global__ void label(Span span, u32* parents, u32* labels) {
    if (thread_index() < span.count) labels[thread_index()] = Forest{parents}.root(span.first + thread_index());
}

extern "C" __global__ void post(OUTBOX, u32* parents, u32 vertices) {
    const Outbox outbox{known, messages, count};
    const u32 vertex = thread_index();
    if (vertex >= vertices || !outbox.is_shared(vertex)) return;
    const u32 root = Forest{parents}.root(vertex);
    if (root != vertex) outbox.post_if_changed(vertex, root);
}

extern "C" __global__ void hear(const Message* messages, u32 count, u32* parents) {
    if (thread_index() >= count) return;
    const Message message = messages[thread_index()];
    Forest{parents}.unite(message.vertex, message.value);
}

// Every device has received the same messages, so none need be told of the roots that follow from it.
extern "C" __global__ void remember(u32* known, u32* parents, u32 vertices) {
    const u32 vertex = thread_index();
    if (vertex < vertices && known[vertex] != INTERIOR) known[vertex] = Forest{parents}.root(vertex);
}
