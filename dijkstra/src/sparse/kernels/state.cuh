// What one device keeps during a tuned search. Mirrors tuned.rs.
#pragma once

#include "labels.cuh"

struct Shape {
    u64 first_arc, arcs;  // What the device holds of the arcs. It starts on a 128-byte line.
    u32 vertices;
    u32 first_row, rows;  // The vertices that the device owns.
    u32 blocks, words_per_block;
    u32 outbox_length;

    __device__ bool owns(u32 vertex) const { return vertex - first_row < rows; }
};

// An owned vertex. One more follows the last, to end its arcs.
struct alignas(16) Row {
    u64 first_arc;  // Among those that the device holds.
    u64 read_at;    // The vertex's distance when its arcs were last read.
};

// A bit for each pending vertex. The words are dealt out to the blocks in turn, so that every block
// has a share of any region of the graph. Each block's words lie side by side.
struct Frontier {
    u32* words;
    u32 blocks, words_per_block;

    // Steps use two frontiers in turn.
    __device__ Frontier(u32* both, const Shape& shape, u64 step)
        : words(both + step % 2 * shape.blocks * shape.words_per_block),
          blocks(shape.blocks),
          words_per_block(shape.words_per_block) {}

    __device__ u32 word_of(u32 vertex) const { return vertex / 32 % blocks * words_per_block + vertex / 32 / blocks; }

    __device__ u32 first_vertex_of(u32 block, u32 word) const { return (word * blocks + block) * 32; }

    __device__ void add(u32 vertex) const { atomicOr(words + word_of(vertex), 1u << vertex % 32); }
};

enum Count { ARCS_READ, ARCS_NEW, VERTICES_KEPT, COUNTS };

// A step's counters and minima, over all blocks. Steps use three in turn: one is read, one written, one cleared.
struct alignas(16) Census {
    u64 counts[COUNTS] = {};
    u64 nearest = UNREACHED;          // No pending vertex is nearer, except those counted next.
    u64 nearest_foreign = UNREACHED;  // Of the vertices whose labels wait to be sent.
    u64 radius = UNREACHED;           // The best offer to the target.
    u64 pieces = 0;
    u64 messages = 0;
};

constexpr u32 CENSUSES = 3;

// Where a search stands. The host hands it from one launch to the next.
struct Progress {
    u64 steps, arcs_read, arcs_new;
    u64 nearest, nearest_foreign, radius;
    u64 messages;
    double reach;
};

// A message: a label on its way to the device that owns the vertex.
struct alignas(16) Letter {
    u64 distance;
    u32 vertex, predecessor;
};
