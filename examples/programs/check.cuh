// Ends the program if a CUDA call fails.
#pragma once
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                    \
  do {                                                                                 \
    if (cudaError_t error = (call)) {                                                  \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error));   \
      exit(1);                                                                         \
    }                                                                                  \
  } while (0)
