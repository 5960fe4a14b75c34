// A status only ever goes from undecided to its final value, so a stale one delays a decision and
// never changes it. That is why nothing here needs an atomic or a fence.
#include <cooperative_groups.h>

#include "../../parts/border.cuh"
#include "order.cuh"

// A lane walks a row up to this long by itself, a batch of loads at a time. The warp shares a longer one.
constexpr u32 LANE_ARCS = 16, BATCH = 4;

// A warp gathers the undecided from a run of this many vertices for each lane.
constexpr u32 RUN = 8;

// What some of a candidate's neighbours say, as bits.
constexpr u32 WAITS = 1, EXCLUDED = 2, HAS_UNDECIDED = 4;

// Every `stride`-th arc of a row, for one of the lanes that share it.
struct Walk {
    Row row;
    u32 start, stride;

    // Returns how many were within the row. The rest repeat its last neighbour.
    __device__ u32 batch(u32 first, u32 (&neighbours)[BATCH]) const {
        u32 within = 0;
#pragma unroll
        for (u32 load = 0; load < BATCH; ++load) {
            const u32 arc = first + start + load * stride;
            neighbours[load] = row[min(arc, row.length - 1)];
            within += arc < row.length;
        }
        return within;
    }
};

struct Graph {
    Csr rows;
    volatile u8* statuses;
    u32 salt;
    u64 bytes_touched = 0;

    // Returns whether the vertex was decided. `pool` joins the findings of the lanes on the walk.
    template <class Pool> __device__ bool decide(u32 vertex, u32 status, Walk walk, Pool pool) {
        const Candidate candidate(vertex, status, salt);
        u32 neighbours[BATCH], theirs[BATCH], findings = 0;
        for (u32 first = 0; first < walk.row.length && !(findings & WAITS); first += BATCH * walk.stride) {
            bytes_touched += walk.batch(first, neighbours) * sizeof(u32);
#pragma unroll
            for (u32 load = 0; load < BATCH; ++load) theirs[load] = statuses[neighbours[load]];
#pragma unroll
            for (u32 load = 0; load < BATCH; ++load) {
                if (candidate.yields_to(neighbours[load], theirs[load])) findings |= WAITS;
                if (theirs[load] != OUT) findings |= theirs[load] == IN ? EXCLUDED : HAS_UNDECIDED;
            }
            findings = pool(findings);
        }
        if (findings & WAITS) {
            if (findings & EXCLUDED) statuses[vertex] = OUT;
            return findings & EXCLUDED;
        }

        statuses[vertex] = IN;
        if (findings & HAS_UNDECIDED) {
            for (u32 arc = walk.start; arc < walk.row.length; arc += walk.stride) statuses[walk.row[arc]] = OUT;
        }
        return true;
    }

    // Each lane brings a vertex. Returns whether any was decided.
    __device__ bool visit(u32 vertex, u32 status, bool walks_long_rows) {
        const Row row = is_undecided(status) ? rows[vertex] : Row{};
        if (row.length > 0) bytes_touched += row_bytes(0);
        bool decided = false;
        if (row.length - 1 < LANE_ARCS) decided = decide(vertex, status, {row, 0, 1}, [](u32 own) { return own; });
        for_each_asking_lane(walks_long_rows && row.length > LANE_ARCS, [&](u32 lane) {
            const auto pool = [](u32 own) {
                const auto any = [&](u32 bit) { return __any_sync(ALL_LANES, own & bit) ? bit : 0; };
                return any(WAITS) | any(EXCLUDED) | any(HAS_UNDECIDED);
            };
            decided |= decide(__shfl_sync(ALL_LANES, vertex, lane), __shfl_sync(ALL_LANES, status, lane),
                              {row.of_lane(lane), lane_index(), WARP}, pool);
        });
        return decided;
    }

    // Packs a run's undecided vertices first, so that late rounds keep their lanes busy.
    __device__ bool sweep(u32 start, bool walks_long_rows) {
        __shared__ unsigned short lists[THREADS / WARP][RUN * WARP];
        unsigned short* list = lists[threadIdx.x / WARP];
        const u32 first = rows.span.first + start, available = rows.span.count - start;

        u32 found[RUN], count = 0;
#pragma unroll
        for (u32 load = 0; load < RUN; ++load) {
            const u32 place = load * WARP + lane_index();
            found[load] = place < available ? statuses[first + place] : OUT;
        }
#pragma unroll
        for (u32 load = 0; load < RUN; ++load) {
            const u32 lanes = __ballot_sync(ALL_LANES, is_undecided(found[load]));
            const u32 before = __popc(lanes & ((1u << lane_index()) - 1));
            if (is_undecided(found[load])) list[count + before] = load * WARP + lane_index();
            count += __popc(lanes);
        }
        __syncwarp();

        bool decided = false;
        for (u32 done = 0; done < count; done += WARP) {
            const bool has_one = done + lane_index() < count;
            const u32 vertex = first + (has_one ? list[done + lane_index()] : 0);
            decided |= visit(vertex, has_one ? statuses[vertex] : OUT, walks_long_rows);
        }
        __syncwarp();
        return decided;
    }
};

extern "C" __global__ void classify(CSR_PART, u8* statuses) {
    if (thread_index() == 0) tally->bytes_touched += span.count * row_bytes(0);
    const u32 vertex = span.first + thread_index();
    if (thread_index() < span.count) statuses[vertex] = first_status(Csr{offsets, targets, span}[vertex].length);
}

// Takes rounds until one decides nothing. Most long rows are never read, since the first round leaves
// them alone and their owners are mostly out by its end.
extern "C" __global__ __launch_bounds__(THREADS, 4) void settle(CSR_PART, u8* statuses, u32 salt) {
    Graph graph{{offsets, targets, span}, statuses, salt};
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    volatile u64* latest_change = &tally->rounds;
    const u32 first_round = *latest_change + 1;
    grid.sync();
    for (u32 round = first_round;; ++round) {
        bool changed = round == 1;
        for (u64 start = thread_index() / WARP * RUN * WARP; start < span.count; start += gridDim.x * THREADS * RUN) {
            changed |= graph.sweep(start, round > 1);
        }
        if (__syncthreads_or(changed) && threadIdx.x == 0) *latest_change = round;
        grid.sync();
        // A block that has run ahead can have raised it further, but only if this round changed something.
        if (*latest_change < round) break;
    }
    tally->add(graph.bytes_touched);
}

// A bit for each of the span's vertices.
extern "C" __global__ void pack(Span span, const u8* statuses, u32* members) {
    const u64 first = u64{thread_index()} * 32;
    if (first >= span.count) return;
    u32 word = 0;
#pragma unroll
    for (u32 bit = 0; bit < 32; ++bit) {
        if (first + bit < span.count) word |= u32{statuses[span.first + first + bit] == IN} << bit;
    }
    members[thread_index()] = word;
}

extern "C" __global__ void post(OUTBOX, Span span, const u8* statuses) {
    const Outbox outbox{known, messages, count};
    const u32 vertex = span.first + thread_index();
    if (thread_index() < span.count && outbox.is_shared(vertex)) outbox.post_if_changed(vertex, statuses[vertex]);
}

extern "C" __global__ void hear(const Message* messages, u32 count, u8* statuses) {
    if (thread_index() >= count) return;
    const Message message = messages[thread_index()];
    statuses[message.vertex] = message.value;
}
