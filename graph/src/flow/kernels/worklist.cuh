// Rounds over a list of vertices, within one cooperative launch. Each round lists those of the next.
//
// A barrier ends every round. While the list is short, the first block takes the rounds alone, at
// the price of a block's barrier, and the others wait for it at the grid's.
#pragma once

#include <cooperative_groups.h>

#include "groups.cuh"

constexpr u32 NO_VERTEX = ~0u;

// Vertices are listed by the length of their rows, which decides the size of their thread groups.
enum Kind : u32 { SHORT, MEDIUM, LONG, KINDS };
constexpr u32 LONGEST_SHORT = 16, LONGEST_MEDIUM = 512;
using FewLanes = Lanes<4>;

// Work is counted in trips to memory and back, on a card with about this many threads.
constexpr u64 THREADS_OF_A_CARD = 1 << 17;
constexpr u64 TRIPS_OF_A_ROUND = 4;

struct alignas(16) ListSizes {
    u32 listed[KINDS];
    u32 longest_row;

    // How many threads the list could keep busy.
    __device__ u64 demand() const {
        return u64(listed[SHORT]) * FewLanes::SIZE + u64(listed[MEDIUM]) * WARP + u64(listed[LONG]) * THREADS;
    }

    __device__ u64 work() const {
        return TRIPS_OF_A_ROUND + longest_row / THREADS + 2 * demand() / THREADS_OF_A_CARD;
    }
};

// Every thread keeps the same.
struct Progress {
    u64 rounds, work;
};

struct ListState {
    // A round reads one of these, fills the next and clears the third.
    ListSizes sizes[3];
    // From the first block to the others, once it has worked alone.
    Progress handover;
};

class Worklist {
  public:
    // `entries` has room for two lists of each kind. The whole grid makes every call but `add`.
    __device__ Worklist(const Row* rows, u32* entries, ListState* state, u32 vertices)
        : rows(rows), entries(entries), state(state), vertices(vertices) {
        if (blockIdx.x == 0 && threadIdx.x < 3) state->sizes[threadIdx.x] = {};
        grid_barrier();
    }

    __device__ u64 rounds() const { return progress.rounds; }

    __device__ bool is_empty() const { return sizes(0).demand() == 0; }

    // Lists a vertex for the next round, which must not have it yet.
    __device__ void add(u32 vertex, u32 slots) const {
        u32 kind = (slots > LONGEST_SHORT) + (slots > LONGEST_MEDIUM);
        if (kind == LONG) atomicMax(&sizes(1).longest_row, slots);
        // One atomic serves all the lanes that are here for the same kind.
        u32 peers = __match_any_sync(__activemask(), kind);
        u32 nth = __popc(peers & ((1u << threadIdx.x % WARP) - 1)), first = 0;
        if (nth == 0) first = atomicAdd(&sizes(1).listed[kind], __popc(peers));
        list(1, kind)[__shfl_sync(peers, first, __ffs(peers) - 1) + nth] = vertex;
    }

    // A round over every vertex, after which the list is those that `choose` chose.
    template <class Choose>
    __device__ void refill(Choose choose) {
        for (u32 vertex = blockIdx.x * THREADS + threadIdx.x; vertex < vertices; vertex += gridDim.x * THREADS) {
            if (choose(vertex)) add(vertex, rows[vertex].slots);
        }
        end_round(false);
    }

    // Takes rounds until the list is empty or they have cost `budget`, and returns what they cost.
    // A group with nothing to do visits NO_VERTEX, whose row is empty.
    template <class Visit>
    __device__ u64 drain(u64 budget, Visit visit) {
        u64 work_before = progress.work;
        for (bool alone = false;;) {
            ListSizes now = sizes(0);
            bool finished = now.demand() == 0 || progress.work - work_before >= budget;
            // The gap between the two limits keeps a list of middling length from changing hands often.
            if (alone && (finished || now.demand() > 2 * THREADS)) {
                if (threadIdx.x == 0) state->handover = progress;
                grid_barrier();
                alone = false;
            }
            if (finished) return progress.work - work_before;
            if (!alone && now.demand() <= THREADS) {
                // The first block will reuse these sizes, so every other must have read them.
                grid_barrier();
                if (blockIdx.x != 0) {
                    grid_barrier();
                    progress = state->handover;
                    continue;
                }
                alone = true;
            }
            u32 blocks = alone ? 1 : gridDim.x;
            share_out<Block>(LONG, now, blocks, visit);
            share_out<Lanes<WARP>>(MEDIUM, now, blocks, visit);
            share_out<FewLanes>(SHORT, now, blocks, visit);
            progress.work += now.work();
            end_round(alone);
        }
    }

  private:
    const Row* rows;
    u32* entries;
    ListState* state;
    u32 vertices;
    Progress progress = {};

    __device__ static void grid_barrier() { cooperative_groups::this_grid().sync(); }

    __device__ ListSizes& sizes(u32 rounds_ahead) const {
        return state->sizes[(progress.rounds + rounds_ahead) % 3];
    }

    __device__ u32* list(u32 rounds_ahead, u32 kind) const {
        return entries + ((progress.rounds + rounds_ahead) % 2 * KINDS + kind) * vertices;
    }

    __device__ void end_round(bool alone) {
        if (blockIdx.x == 0 && threadIdx.x == 0) sizes(2) = {};
        if (alone) {
            __syncthreads();
        } else {
            grid_barrier();
        }
        progress.rounds++;
    }

    // Warps take the list in turn across the blocks, so that even a short one reaches every SM.
    template <class Group, class Visit>
    __device__ void share_out(Kind kind, ListSizes now, u32 blocks, Visit visit) const {
        constexpr u32 GROUPS_IN_STEP = Group::IN_STEP / Group::SIZE;
        u32 first = (threadIdx.x / Group::IN_STEP * blocks + blockIdx.x) * GROUPS_IN_STEP;
        for (; first < now.listed[kind]; first += blocks * (THREADS / Group::SIZE)) {
            u32 nth = first + threadIdx.x % Group::IN_STEP / Group::SIZE;
            u32 vertex = nth < now.listed[kind] ? list(0, kind)[nth] : NO_VERTEX;
            visit(Group{}, vertex, vertex == NO_VERTEX ? Row{} : rows[vertex]);
        }
    }
};
