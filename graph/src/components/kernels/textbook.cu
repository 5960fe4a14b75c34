// A thread to each vertex. A label is a vertex of the same component, and no larger.
#include "../../parts/csr.cuh"

extern "C" __global__ void shortcut(volatile u32* labels, u32 vertices) {
    const u32 vertex = thread_index();
    if (vertex >= vertices) return;
    for (u32 label = labels[vertex], next; (next = labels[label]) != label; label = next) labels[vertex] = next;
}

// Of several hooks on one root any may win. The arcs of the losers try again in the next round.
extern "C" __global__ void hook(CSR_PART, volatile u32* labels) {
    u64 bytes = 0;
    if (thread_index() < span.count) {
        const u32 vertex = span.first + thread_index(), own = labels[vertex];
        const Row row = Csr{offsets, targets, span}[vertex];
        u32 least = own;
        for (u32 arc = 0; arc < row.length; ++arc) least = min(least, labels[row[arc]]);
        if (least < own) labels[own] = least;
        bytes = row_bytes(row.length) + row.length * sizeof(u32);
    }
    tally->add(bytes);
}
