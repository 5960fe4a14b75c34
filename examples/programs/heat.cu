// Heat spreads over a plate. Each step is written as a function that takes and returns host arrays, as a first port
// to CUDA often is, so nearly all of the program's GPU time goes to copies that it does not need.
//
//   nvcc -O2 -g -o heat heat.cu && copycost advise -- ./heat
#include <vector>

#include "check.cuh"

constexpr int SIDE = 4096, STEPS = 30;
constexpr size_t CELLS = size_t(SIDE) * SIDE, BYTES = CELLS * sizeof(float);

__global__ void diffuse(const float* now, const float* conductivity, float* next) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * SIDE + x;
  bool is_edge = x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1;
  float flow = is_edge ? 0 : now[at - 1] + now[at + 1] + now[at - SIDE] + now[at + SIDE] - 4 * now[at];
  next[at] = now[at] + conductivity[at] * flow;
}

int main() {
  std::vector<float> plate(CELLS), conductivity(CELLS);
  for (size_t at = 0; at < CELLS; at++) plate[at] = at % 1009, conductivity[at] = 0.05f + 0.001f * (at % 101);

  float *d_plate, *d_conductivity;
  CHECK(cudaMalloc(&d_plate, BYTES));
  CHECK(cudaMalloc(&d_conductivity, BYTES));
  for (int step = 0; step < STEPS; step++) {
    float* d_next;
    CHECK(cudaMalloc(&d_next, BYTES));
    CHECK(cudaMemcpy(d_plate, plate.data(), BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_conductivity, conductivity.data(), BYTES, cudaMemcpyHostToDevice));
    diffuse<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8)>>>(d_plate, d_conductivity, d_next);
    CHECK(cudaMemcpy(d_plate, d_next, BYTES, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(plate.data(), d_plate, BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(d_next));
    if (step % 10 == 9) printf("step %d: %.3f at the centre\n", step + 1, plate[CELLS / 2 + SIDE / 2]);
  }
}
