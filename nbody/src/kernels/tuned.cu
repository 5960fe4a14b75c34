// A block takes one meeting of two groups of bodies, and works out each pair once for both its ends.
//
// In f32 that is sixteen arithmetic instructions and a reciprocal root for two pulls, where a pull
// by itself takes twelve and a root. The rate at which a multiprocessor issues them is the limit.
#include "quad.cuh"

constexpr u32 WARPS = 4, THREADS = WARP * WARPS;

// Mirrors tuned.rs. Meeting `gap * groups + group` is between `group` and the one `gap` after it.
struct Batch {
    u64 first_meeting;
    u32 meetings, groups, group_size, bodies;
};

__device__ float inverse_cube(float squared) {
    float inverse = inverse_root(squared);
    return inverse * inverse * inverse;
}

// The card's estimate has some 20 good bits. The series of (1 - error)^(-3/2) mends its cube directly.
__device__ double inverse_cube(double squared) {
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(squared));
    double inverse_squared = inverse * inverse;
    double error = fma(-squared, inverse_squared, 1.0);
    double estimate = inverse * inverse_squared;
    return fma(estimate, error * fma(error, 1.875, 1.5), estimate);
}

// The last group is filled out with bodies that have no mass.
template <class Real>
__device__ Quad<Real> body_or_filler(const Quad<Real>* positions, u32 body, u32 bodies) {
    Quad<Real> found = positions[min(body, bodies - 1)];
    if (body >= bodies) found.mass = 0;
    return found;
}

// A warp's own bodies, HELD in each lane's registers, and the pulls on them so far.
template <class Real, u32 HELD>
struct Hosts {
    Quad<Real> own[HELD], pulls[HELD] = {};

    // Meets a ring of 32 guests, and returns the pull on the lane's own guest. Each lane is with
    // another guest at each turn, so a guest's sum can follow it round the lanes with no reduction.
    __device__ Quad<Real> meet(const Quad<Real>* ring_from_lane, Real softening_squared) {
        Quad<Real> on_guest = {};
#pragma unroll 4
        for (u32 turn = 0; turn < WARP; turn++) {
            const Quad<Real> guest = ring_from_lane[turn];
#pragma unroll
            for (u32 held = 0; held < HELD; held++) {
                Quad<Real> gap = {guest.x - own[held].x, guest.y - own[held].y, guest.z - own[held].z};
                Real squared = fma(gap.z, gap.z, fma(gap.y, gap.y, fma(gap.x, gap.x, softening_squared)));
                Real nearness = inverse_cube(squared);
                pulls[held] = pulls[held].plus(guest.mass * nearness, gap);
                on_guest = on_guest.plus(-own[held].mass * nearness, gap);
            }
            const auto from_next_lane = [](Real sum) { return __shfl_sync(ALL_LANES, sum, threadIdx.x + 1); };
            on_guest = {from_next_lane(on_guest.x), from_next_lane(on_guest.y), from_next_lane(on_guest.z)};
        }
        return on_guest;
    }
};

// `partials` gets two groups' worth for each meeting: the pulls on its hosts, and then on its guests.
template <class Real, u32 HELD>
__device__ void meet(const Quad<Real>* positions, Quad<Real>* partials, Batch batch, Real softening_squared) {
    constexpr u32 GROUP = THREADS * HELD;
    // Each ring is stored twice over, so that no turn has to wrap an index.
    __shared__ Quad<Real> rings[WARPS][2 * WARP], on_guests[WARPS][WARP];

    const u64 meeting = batch.first_meeting + blockIdx.x;
    const u32 host_group = meeting % batch.groups, guest_group = (host_group + meeting / batch.groups) % batch.groups;
    const u32 warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    Quad<Real>* out = partials + u64{blockIdx.x} * 2 * GROUP + threadIdx.x;

    Hosts<Real, HELD> hosts;
#pragma unroll
    for (u32 held = 0; held < HELD; held++) {
        hosts.own[held] = body_or_filler(positions, host_group * GROUP + held * THREADS + threadIdx.x, batch.bodies);
    }
#pragma unroll 1
    for (u32 start = 0; start < GROUP; start += THREADS) {
        const Quad<Real> guest = body_or_filler(positions, guest_group * GROUP + start + threadIdx.x, batch.bodies);
        rings[warp][lane] = rings[warp][WARP + lane] = guest;
        on_guests[warp][lane] = {};
        __syncthreads();
        // The warps take the rings in different orders, so each has one to itself. Fillers alone need no meeting.
#pragma unroll 1
        for (u32 visit = 0; visit < WARPS; visit++) {
            const u32 ring = (warp + visit) % WARPS;
            const u32 latest = max(host_group * GROUP + warp * WARP, guest_group * GROUP + start + ring * WARP);
            // The vote tells the assembler that the lanes stay together.
            if (__any_sync(ALL_LANES, latest < batch.bodies)) {
                on_guests[ring][lane] += hosts.meet(&rings[ring][lane], softening_squared);
            }
            __syncthreads();
        }
        out[GROUP + start] = on_guests[warp][lane];
    }
#pragma unroll
    for (u32 held = 0; held < HELD; held++) out[held * THREADS] = hosts.pulls[held];
}

// Adds a batch's partial pulls on each body to its total, in a fixed order.
template <class Real>
__device__ void gather(const Quad<Real>* partials, Quad<Real>* totals, Batch batch, bool is_first) {
    const u32 body = thread_in_grid();
    if (body >= batch.bodies) return;

    const u32 group = body / batch.group_size;
    Quad<Real> total = is_first ? Quad<Real>{} : totals[body];
    const auto add = [&](u32 gap, u32 host_group, u32 side) {
        const u64 place = u64{gap} * batch.groups + host_group - batch.first_meeting;
        if (place < batch.meetings) total += partials[(2 * place + side) * batch.group_size + body % batch.group_size];
    };
    const u32 end = (batch.first_meeting + batch.meetings + batch.groups - 1) / batch.groups;
    for (u32 gap = batch.first_meeting / batch.groups; gap < end; gap++) {
        add(gap, group, 0);
        // A group that meets itself has had all its pulls as the hosts.
        if (gap > 0) add(gap, (group + batch.groups - gap) % batch.groups, 1);
    }
    totals[body] = total;
}

#define MEET(NAME, REAL, HELD)                                                                                  \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                       \
        NAME(const Quad<REAL>* positions, Quad<REAL>* partials, Batch batch, REAL softening_squared) {          \
        meet<REAL, HELD>(positions, partials, batch, softening_squared);                                        \
    }
#define ENTRIES(NAME, REAL)                                                                                     \
    MEET(meet_small_##NAME, REAL, 2)                                                                            \
    MEET(meet_large_##NAME, REAL, 32 / sizeof(REAL))                                                            \
    extern "C" __global__ void gather_##NAME(const Quad<REAL>* partials, Quad<REAL>* totals, Batch batch,       \
                                             u32 is_first) {                                                    \
        gather(partials, totals, batch, is_first);                                                              \
    }
FOR_EACH_REAL(ENTRIES)
