//! The orders in which a grid's blocks are assigned to partitions.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

/// An order of blocks. Partitions get runs of it that are as equal as can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mapping {
    /// Row by row: x varies fastest
    Lexicographic,
    /// Column by column: x varies slowest
    Colexicographic,
    /// Morton's recursive Zs, without the places that lie outside the grid
    ZOrder,
}

impl Mapping {
    /// How many blocks come before this one, which is numbered with x varying fastest.
    pub(super) fn rank(self, block: u32, grid: [u32; 3]) -> u32 {
        let [width, height, depth] = grid;
        let place = || {
            [
                block % width,
                block / width % height,
                block / width / height,
            ]
        };
        match self {
            _ if height == 1 && depth == 1 => block,
            Self::Lexicographic => block,
            Self::Colexicographic => {
                let [x, y, z] = place();
                (x * height + y) * depth + z
            }
            Self::ZOrder => z_rank(place(), grid),
        }
    }
}

/// Halves the box around a place, axis by axis, and adds up the lower halves that it passes over.
fn z_rank(place: [u32; 3], mut dimensions: [u32; 3]) -> u32 {
    let mut rank = 0;
    for bit in (0..=(dimensions[0] | dimensions[1] | dimensions[2]).ilog2()).rev() {
        for axis in [2, 1, 0] {
            let (is_upper, whole) = (place[axis] >> bit & 1, dimensions[axis]);
            dimensions[axis] = whole.min(1 << bit);
            rank += is_upper * dimensions[0] * dimensions[1] * dimensions[2];
            if is_upper == 1 {
                dimensions[axis] = whole - dimensions[axis];
            }
        }
    }
    rank
}

impl fmt::Display for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Lexicographic => "lexicographic",
            Self::Colexicographic => "colexicographic",
            Self::ZOrder => "Z order",
        })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The blocks of a grid, sorted by each order's definition.
    pub fn in_order(mapping: Mapping, [width, height, depth]: [u32; 3]) -> Vec<u32> {
        let mut blocks: Vec<_> = (0..width * height * depth).collect();
        let spread = |number: u32| {
            (0..10)
                .map(|bit| (number >> bit & 1) << (3 * bit))
                .sum::<u32>()
        };
        blocks.sort_by_key(|block| {
            let [x, y, z] = [
                block % width,
                block / width % height,
                block / width / height,
            ];
            match mapping {
                Mapping::Lexicographic => [z, y, x],
                Mapping::Colexicographic => [x, y, z],
                Mapping::ZOrder => [spread(x) | spread(y) << 1 | spread(z) << 2, 0, 0],
            }
        });
        blocks
    }

    #[test]
    fn ranks_follow_the_definitions_on_grids_of_any_shape() {
        for grid in [
            [1, 1, 1],
            [9, 1, 1],
            [1, 7, 1],
            [8, 8, 1],
            [5, 33, 1],
            [1, 3, 6],
            [7, 5, 3],
            [2, 9, 17],
        ] {
            for &mapping in Mapping::value_variants() {
                for (rank, block) in (0..).zip(in_order(mapping, grid)) {
                    assert_eq!(mapping.rank(block, grid), rank, "{mapping} {grid:?}");
                }
            }
        }
    }

    #[test]
    fn the_last_block_of_the_largest_grid_is_last() {
        for &mapping in Mapping::value_variants() {
            assert_eq!(
                mapping.rank(u32::MAX - 1, [65_537, 65_535, 1]),
                u32::MAX - 1
            );
        }
    }
}
