// The order in which vertices get to join the set. Mirrors order.rs.
#pragma once
#include "../../parts/csr.cuh"

// A status is one of these, or the class of an undecided vertex's degree, which lies between them.
constexpr u32 IN = 0, OUT = 255;

__device__ inline bool is_undecided(u32 status) { return status != IN && status != OUT; }

// Keeps a degree's five leading bits.
__device__ inline u32 first_status(u32 degree) {
    const u32 dropped = max(27 - __clz(degree), 0);
    return min(dropped * 16 + (degree >> dropped), OUT - 1);
}

// One to one, so that no two vertices tie.
__device__ inline u32 hash(u32 vertex, u32 salt) {
    u32 bits = (vertex + salt) * 0x9e3779b1;
    bits = (bits ^ bits >> 15) * 0x85ebca6b;
    return (bits ^ bits >> 13) * 0xc2b2ae35;
}

// An undecided vertex, which joins once all its neighbours are out or come later.
struct Candidate {
    u32 status, own_hash, salt;

    __device__ Candidate(u32 vertex, u32 status, u32 salt) : status(status), own_hash(hash(vertex, salt)), salt(salt) {}

    __device__ bool yields_to(u32 neighbour, u32 its_status) const {
        return its_status < status || (its_status == status && hash(neighbour, salt) < own_hash);
    }
};
