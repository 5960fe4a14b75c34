// What comes before, between and after the launches of advance.cu.
#include "state.cuh"

__device__ u64 first_item() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ u64 item_stride() { return u64(gridDim.x) * blockDim.x; }

// Steps look at a pending vertex's degree again and again, so the offsets cross the link here, once.
template <class Labels>
__device__ void start(const u64* offsets, Labels labels, Row* rows, u32* frontiers, Census* censuses,
                      const Shape& shape, u32 source) {
    for (u64 row = first_item(); row <= shape.rows; row += item_stride()) {
        rows[row] = {offsets[row] - shape.first_arc, UNREACHED};
    }
    for (u64 vertex = first_item(); vertex < shape.vertices; vertex += item_stride()) {
        labels.reset(vertex, vertex == source);
    }
    u32 source_word = Frontier(frontiers, shape, 0).word_of(source);
    for (u64 word = first_item(); word < 2 * shape.blocks * shape.words_per_block; word += item_stride()) {
        frontiers[word] = word == source_word && shape.owns(source) ? 1u << source % 32 : 0;
    }
    if (first_item() < CENSUSES) censuses[first_item()] = Census();
}

template <class Labels>
__device__ void deliver(const Letter* messages, u32 count, Labels labels, Frontier frontier, const Shape& shape) {
    for (u64 index = first_item(); index < count; index += item_stride()) {
        Letter message = messages[index];
        if (!shape.owns(message.vertex)) continue;
        auto seen = labels.read(message.vertex);
        if (message.distance >= labels.distance(seen)) continue;
        labels.lower(message.vertex, seen, message.distance, message.predecessor, false);
        frontier.add(message.vertex);
    }
}

// Labels beyond the radius are only tentative, and are left out.
template <class Labels>
__device__ void finish(Labels labels, u64* distances, u32* predecessors, const Shape& shape, u64 radius) {
    for (u64 row = first_item(); row < shape.rows; row += item_stride()) {
        auto label = labels.read(shape.first_row + row);
        bool is_within = labels.distance(label) <= radius;
        distances[row] = is_within ? labels.distance(label) : UNREACHED;
        predecessors[row] = is_within ? labels.predecessor(label) : NO_VERTEX;
    }
}

#define ENTRIES(NAME, LABELS)                                                                                  \
    extern "C" __global__ void start_##NAME(const u64* offsets, u64* labels, Row* rows, u32* frontiers,        \
                                            Census* censuses, Shape shape, u32 source) {                       \
        start(offsets, LABELS(labels, shape.vertices), rows, frontiers, censuses, shape, source);              \
    }                                                                                                          \
    extern "C" __global__ void deliver_##NAME(const Letter* messages, u32 count, u64* labels, u32* frontiers,   \
                                              Shape shape, u64 step) {                                         \
        deliver(messages, count, LABELS(labels, shape.vertices), Frontier(frontiers, shape, step), shape);      \
    }                                                                                                          \
    extern "C" __global__ void finish_##NAME(u64* labels, u64* distances, u32* predecessors, Shape shape,      \
                                             u64 radius) {                                                     \
        finish(LABELS(labels, shape.vertices), distances, predecessors, shape, radius);                        \
    }
ENTRIES(packed, PackedLabels)
ENTRIES(wide, WideLabels)
