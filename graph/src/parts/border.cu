#include "border.cuh"

// Rows ascend, so their ends tell whether they reach another device.
extern "C" __global__ void mark_border(CSR_PART, u32* known, u32* count, u32 vertices) {
    const u32 vertex = thread_index();
    if (vertex == 0) *count = 0;
    bool is_interior = false;
    u64 bytes = 0;
    if (span.owns(vertex)) {
        const Row row = Csr{offsets, targets, span}[vertex];
        is_interior = row.length == 0 || (span.owns(row[0]) && span.owns(row[row.length - 1]));
        bytes = row_bytes(min(row.length, 2));
    }
    if (vertex < vertices) known[vertex] = is_interior ? INTERIOR : UNSENT;
    tally->add(bytes);
}

// Atomics on mapped memory would each cross the link, so messages are counted on the device.
extern "C" __global__ void hand_in_count(u32* count, u32* published) {
    *published = *count;
    *count = 0;
}
