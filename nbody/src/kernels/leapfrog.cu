// What both variants do to a device's own bodies, a thread to each. In `positions` these start at `first`.
#include "quad.cuh"

// Which of a device's bodies have their accelerations logged, and where. The log has a row of `steps` for each.
struct Logging {
    u32 first_sample, stride, step, steps;
};

// Takes bodies from the input, and drifts them to the first kick.
template <class Real>
__device__ void start(const Quad<Real>* given_positions, const Quad<Real>* given_velocities, Quad<Real>* positions,
                      Quad<Real>* velocities, u32 first, u32 count, Real drift) {
    u32 body = thread_in_grid();
    if (body >= count) return;

    Quad<Real> position = given_positions[body], velocity = given_velocities[body];
    positions[first + body] = position.plus(drift, velocity);
    velocities[body] = velocity;
}

// Adds up the rows of `parts` in their order to give each body's acceleration, kicks and drifts.
template <class Real>
__device__ void advance(const Quad<Real>* parts, Quad<Real>* positions, Quad<Real>* velocities, Quad<Real>* log,
                        u32 rows, u32 first, u32 count, Logging logging, Real kick, Real drift) {
    u32 body = thread_in_grid();
    if (body >= count) return;

    Quad<Real> position = positions[first + body], velocity = velocities[body], sum = {};
    for (u32 row = 0; row < rows; row++) sum += parts[row * count + body];
    velocity = velocity.plus(kick, sum);
    velocities[body] = velocity;
    positions[first + body] = position.plus(drift, velocity);
    if (body % logging.stride == logging.first_sample) log[body / logging.stride * logging.steps + logging.step] = sum;
}

#define ENTRIES(NAME, REAL)                                                                                       \
    extern "C" __global__ void start_##NAME(const Quad<REAL>* given_positions, const Quad<REAL>* given_velocities, \
                                            Quad<REAL>* positions, Quad<REAL>* velocities, u32 first, u32 count,  \
                                            REAL drift) {                                                         \
        start(given_positions, given_velocities, positions, velocities, first, count, drift);                     \
    }                                                                                                             \
    extern "C" __global__ void advance_##NAME(const Quad<REAL>* parts, Quad<REAL>* positions,                     \
                                              Quad<REAL>* velocities, Quad<REAL>* log, u32 rows, u32 first,       \
                                              u32 count, Logging logging, REAL kick, REAL drift) {                \
        advance(parts, positions, velocities, log, rows, first, count, logging, kick, drift);                     \
    }
FOR_EACH_REAL(ENTRIES)
