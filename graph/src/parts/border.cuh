// What devices tell each other about the vertices that they share.
#pragma once
#include "csr.cuh"

struct alignas(8) Message {
    u32 vertex, value;
};

// What the other devices know of a vertex is one of these, or the value that they last received.
constexpr u32 INTERIOR = ~0u, UNSENT = ~0u - 1;

struct Outbox {
    u32* known;
    Message* messages;
    u32* count;

    __device__ bool is_shared(u32 vertex) const { return known[vertex] != INTERIOR; }

    __device__ void post_if_changed(u32 vertex, u32 value) const {
        if (known[vertex] == value) return;
        known[vertex] = value;
        messages[atomicAdd(count, 1)] = {vertex, value};
    }
};

#define OUTBOX u32 *known, Message *messages, u32 *count
