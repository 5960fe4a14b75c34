// A block sums the pull of one range of sources on one group of targets.
//
// In f32 a pair takes twelve arithmetic instructions and a reciprocal root. The rate at which a
// multiprocessor issues them is the limit, so everything here serves to issue little else.
#include "quad.cuh"

constexpr u32 THREADS = 256;
// Targets in each thread's registers, which share one load of each source.
constexpr u32 HELD = 3;

// A wide load fills neighbouring registers, which lie in the two banks by turns, and an instruction
// stalls if it reads twice from one bank. With the mass first, each coordinate of a source lands in
// the bank that the same coordinate of a target is not in.
template <class Real>
struct alignas(16) Source {
    Real mass, x, y, z;

    __device__ static Source from(Quad<Real> body) { return {body.mass, body.x, body.y, body.z}; }
};

// mass / squared^(3/2).
__device__ float strength(float mass, float squared) {
    float inverse = inverse_root(squared);
    return (mass * inverse) * (inverse * inverse);
}

// The card's estimate has some 20 good bits. The series of (1 - error)^(-3/2) mends its cube directly.
__device__ double strength(double mass, double squared) {
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(squared));
    double inverse_squared = inverse * inverse;
    double error = fma(-squared, inverse_squared, 1.0);
    double estimate = (mass * inverse) * inverse_squared;
    return fma(estimate, error * fma(error, 1.875, 1.5), estimate);
}

// `pulls` gets a row of `targets` for each range.
template <class Real>
__device__ void pull(const Quad<Real>* positions, Quad<Real>* pulls, u32 bodies, u32 first, u32 targets,
                     u32 range_length, Real softening_squared) {
    __shared__ Source<Real> tile[TILE];

    u32 groups = (targets + THREADS * HELD - 1) / (THREADS * HELD);
    u32 range = blockIdx.x / groups;
    u32 target = blockIdx.x % groups * THREADS * HELD + threadIdx.x;
    Quad<Real> own[HELD], totals[HELD] = {};
#pragma unroll
    for (u32 held = 0; held < HELD; held++) own[held] = positions[first + min(target + held * THREADS, targets - 1)];

    u32 end = min(bodies, (range + 1) * range_length);
    for (u32 start = range * range_length; start < end; start += TILE) {
        u32 count = min(TILE, end - start);
#pragma unroll
        for (u32 pass = 0; pass < TILE / THREADS; pass++) {
            u32 index = pass * THREADS + threadIdx.x;
            if (index < count) tile[index] = Source<Real>::from(positions[start + index]);
        }
        __syncthreads();

        Quad<Real> sums[HELD] = {};
#pragma unroll 16
        for (u32 index = 0; index < count; index++) {
            Source<Real> other = tile[index];
#pragma unroll
            for (u32 held = 0; held < HELD; held++) {
                Quad<Real> gap = {other.x - own[held].x, other.y - own[held].y, other.z - own[held].z};
                Real squared = fma(gap.z, gap.z, fma(gap.y, gap.y, fma(gap.x, gap.x, softening_squared)));
                sums[held] = sums[held].plus(strength(other.mass, squared), gap);
            }
        }
#pragma unroll
        for (u32 held = 0; held < HELD; held++) totals[held] += sums[held];
        __syncthreads();
    }

#pragma unroll
    for (u32 held = 0; held < HELD; held++) {
        if (target + held * THREADS < targets) pulls[range * targets + target + held * THREADS] = totals[held];
    }
}

#define PULL(NAME, REAL)                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS)                                               \
        pull_##NAME(const Quad<REAL>* positions, Quad<REAL>* pulls, u32 bodies, u32 first, u32 targets, \
                    u32 range_length, REAL softening_squared) {                                         \
        pull(positions, pulls, bodies, first, targets, range_length, softening_squared);                \
    }
FOR_EACH_REAL(PULL)
