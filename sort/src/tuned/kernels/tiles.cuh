// Grouped keys, as stage 1 leaves them. Mirrors tiles.rs.
#pragma once

#include <cub/block/block_scan.cuh>

#include "../../keys.cuh"

constexpr u32 TILE_KEYS = 16384, KEYS_PER_PACK = 8;

// The last 16 bits of some keys, which one load fetches.
struct alignas(16) Pack {
    u16 keys[KEYS_PER_PACK];
};

// Where one bucket's keys lie in one tile.
struct alignas(4) Span {
    u16 first, end;
};

struct Shape {
    Buckets buckets;
    u32 keys, tiles;
};

template <u32 THREADS>
using BlockScan = cub::BlockScan<u32, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
