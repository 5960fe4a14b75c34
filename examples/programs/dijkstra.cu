// Dijkstra's algorithm with the host loop of "Improving Global Performance on GPU for Algorithms with Main Loop
// Containing a Reduction Operation: Case of Dijkstra's Algorithm". For each vertex the GPU finds the nearest in each
// block, the host picks and marks the nearest of all, and the GPU relaxes its row. Every exchange is an explicit copy.
//
//   nvcc -O2 -g -o dijkstra dijkstra.cu && copycost advise -- ./dijkstra
#include <algorithm>
#include <climits>
#include <vector>

#include "check.cuh"

constexpr int N = 8192, BLOCK = 256, BLOCKS = N / BLOCK, SOURCES = 4;

struct Nearest {
  int distance, vertex;
  __host__ __device__ bool operator<(Nearest other) const { return distance < other.distance; }
};

__global__ void find_nearest(const int* distances, const char* visited, Nearest* minima) {
  __shared__ Nearest best[BLOCK];
  int vertex = blockIdx.x * BLOCK + threadIdx.x;
  best[threadIdx.x] = {visited[vertex] ? INT_MAX : distances[vertex], vertex};
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && best[threadIdx.x + half] < best[threadIdx.x]) best[threadIdx.x] = best[threadIdx.x + half];
  }
  if (threadIdx.x == 0) minima[blockIdx.x] = best[0];
}

__global__ void relax(const int* weights, const char* visited, Nearest from, int* distances) {
  int to = blockIdx.x * BLOCK + threadIdx.x;
  if (!visited[to]) distances[to] = min(distances[to], from.distance + weights[size_t(from.vertex) * N + to]);
}

int main() {
  std::vector<int> weights(size_t(N) * N), distances(N);
  std::vector<char> visited(N);
  std::vector<Nearest> minima(BLOCKS);
  unsigned random = 1;
  for (int& weight : weights) weight = 1 + ((random = random * 1664525 + 1013904223) >> 12);

  int *d_weights, *d_distances;
  char* d_visited;
  Nearest* d_minima;
  CHECK(cudaMalloc(&d_weights, weights.size() * sizeof(int)));
  CHECK(cudaMalloc(&d_distances, N * sizeof(int)));
  CHECK(cudaMalloc(&d_visited, N));
  CHECK(cudaMalloc(&d_minima, BLOCKS * sizeof(Nearest)));
  CHECK(cudaMemcpy(d_weights, weights.data(), weights.size() * sizeof(int), cudaMemcpyHostToDevice));

  for (int source = 0; source < SOURCES; source++) {
    std::fill(visited.begin(), visited.end(), 0);
    std::fill(distances.begin(), distances.end(), INT_MAX / 2);
    distances[source] = 0;
    CHECK(cudaMemcpy(d_distances, distances.data(), N * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_visited, visited.data(), N, cudaMemcpyHostToDevice));
    for (int step = 0; step < N; step++) {
      find_nearest<<<BLOCKS, BLOCK>>>(d_distances, d_visited, d_minima);
      CHECK(cudaMemcpy(minima.data(), d_minima, BLOCKS * sizeof(Nearest), cudaMemcpyDeviceToHost));
      Nearest nearest = *std::min_element(minima.begin(), minima.end());
      visited[nearest.vertex] = 1;
      CHECK(cudaMemcpy(d_visited, visited.data(), N, cudaMemcpyHostToDevice));
      relax<<<BLOCKS, BLOCK>>>(d_weights, d_visited, nearest, d_distances);
    }
    CHECK(cudaMemcpy(distances.data(), d_distances, N * sizeof(int), cudaMemcpyDeviceToHost));
    printf("from %d, the farthest vertex is at %d\n", source, *std::max_element(distances.begin(), distances.end()));
  }
}
