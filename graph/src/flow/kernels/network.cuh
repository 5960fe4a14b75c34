// The residual network, as ../network.rs describes it.
#pragma once

#include "../../../../common/include/prelude.cuh"

// No capacity or excess is greater, so two of them can be added.
constexpr u64 CEILING = ~0ull >> 1;

// A vertex's slots: its own arcs, then the reverses that were added for it.
struct alignas(16) Row {
    u32 first_arc, arcs;
    u32 first_reverse, slots;

    __device__ u32 slot(u32 nth) const {
        return nth < arcs ? first_arc + nth : first_reverse + (nth - arcs);
    }

    // The position that follows one of its slots, in a circle.
    __device__ u32 after(u32 slot) const {
        u32 nth = slot - first_arc < arcs ? slot - first_arc : arcs + (slot - first_reverse);
        return nth + 1 < slots ? nth + 1 : 0;
    }

    // The slot that is some steps on from a position, in a circle.
    __device__ u32 slot_from(u32 start, u32 steps) const {
        return slot(steps < slots - start ? start + steps : steps - (slots - start));
    }
};

// Where a slot leads, and the slot that leads back.
struct alignas(8) Link {
    u32 head, mate;
};
