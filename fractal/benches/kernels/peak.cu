// Nothing but fused multiply-adds, in enough independent chains to keep every unit busy.
constexpr int CHAINS = 8, UNROLLED = 64;

template <class Real>
__device__ void peak(Real* sink, Real factor, unsigned turns) {
    Real chains[CHAINS], sum = 0;
    for (int chain = 0; chain < CHAINS; ++chain) chains[chain] = threadIdx.x + chain;
#pragma unroll 1
    for (unsigned turn = 0; turn < turns; ++turn)
#pragma unroll
        for (int step = 0; step < CHAINS * UNROLLED; ++step)
            chains[step % CHAINS] = fma(chains[step % CHAINS], factor, Real(1));
    for (Real chain : chains) sum += chain;
    if (sum < 0) *sink = sum;
}

extern "C" __global__ void peak_f32(float* sink, unsigned turns) { peak(sink, 0.75f, turns); }
extern "C" __global__ void peak_f64(double* sink, unsigned turns) { peak(sink, 0.75, turns); }
