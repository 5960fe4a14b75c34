// One round, with a thread to each vertex.
#include "order.cuh"

// Returns the arcs that it followed.
__device__ u64 try_to_join(u32 vertex, Row row, volatile u8* statuses, Candidate candidate) {
    for (u32 arc = 0; arc < row.length; ++arc) {
        if (candidate.yields_to(row[arc], statuses[row[arc]])) return arc + 1;
    }
    for (u32 arc = 0; arc < row.length; ++arc) statuses[row[arc]] = OUT;
    statuses[vertex] = IN;
    return 2 * u64{row.length};
}

extern "C" __global__ void decide(CSR_PART, volatile u8* statuses, u32 salt) {
    const u32 vertex = span.first + thread_index(), status = thread_index() < span.count ? statuses[vertex] : OUT;
    u64 bytes = 0;
    if (is_undecided(status)) {
        const u64 arcs = try_to_join(vertex, Csr{offsets, targets, span}[vertex], statuses, {vertex, status, salt});
        bytes = row_bytes(arcs) + arcs * sizeof(u8);
    }
    tally->add(bytes);
}
