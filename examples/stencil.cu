// One step of Jacobi's method on a square: each cell becomes the mean of itself and its four neighbours.
// A cell at the edge stands in for the neighbour that it lacks.
extern "C" __global__ void stencil(const float* from, float* to, int side) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;

    const auto at = [=](int x, int y) { return from[size_t(min(max(y, 0), side - 1)) * side + min(max(x, 0), side - 1)]; };
    to[size_t(y) * side + x] = (at(x, y) + at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)) * 0.2f;
}
