// Two ways to transpose a square matrix whose side is a multiple of the tile. Both take blocks of 32 by 32.
constexpr int TILE = 32;

// A warp reads one line, and writes to 32.
extern "C" __global__ void transpose_plainly(const float* from, float* to, size_t side) {
    const size_t x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    to[x * side + y] = from[y * side + x];
}

// The tile turns in shared memory, so that writes are whole lines too.
extern "C" __global__ void transpose_by_tiles(const float* from, float* to, size_t side) {
    __shared__ float tile[TILE][TILE + 1];
    const size_t left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = from[(top + threadIdx.y) * side + left + threadIdx.x];
    __syncthreads();
    to[(left + threadIdx.y) * side + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
