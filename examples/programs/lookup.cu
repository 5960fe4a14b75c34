// Looks up a few rows of a large table that the host keeps changing. The table is already pinned and is uploaded at
// the link's full rate, but the kernel reads only 0.4% of it.
//
//   nvcc -O2 -g -o lookup lookup.cu && copycost advise -- ./lookup
#include <numeric>
#include <vector>

#include "check.cuh"

constexpr size_t ROWS = 1 << 21, WIDTH = 128, BYTES = ROWS * WIDTH * sizeof(int);
constexpr int QUERIES = 8192, BATCHES = 24;

__global__ void sum_rows(const int* table, unsigned batch, int* sums) {
  size_t row = (blockIdx.x * 2654435761u + batch * 40503u) % ROWS;
  atomicAdd(&sums[blockIdx.x], table[row * WIDTH + threadIdx.x]);
}

int main() {
  int *table, *d_table, *d_sums;
  CHECK(cudaMallocHost(&table, BYTES));
  for (size_t at = 0; at < ROWS * WIDTH; at++) table[at] = at % 251;
  CHECK(cudaMalloc(&d_table, BYTES));
  CHECK(cudaMalloc(&d_sums, QUERIES * sizeof(int)));

  std::vector<int> sums(QUERIES);
  long total = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    for (size_t row = batch; row < ROWS; row += 499) table[row * WIDTH]++;
    CHECK(cudaMemcpy(d_table, table, BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(d_sums, 0, QUERIES * sizeof(int)));
    sum_rows<<<QUERIES, WIDTH>>>(d_table, batch, d_sums);
    CHECK(cudaMemcpy(sums.data(), d_sums, QUERIES * sizeof(int), cudaMemcpyDeviceToHost));
    total = std::accumulate(sums.begin(), sums.end(), total);
  }
  printf("total %ld\n", total);
}
