//! Arcs in the order that a reader or a generator gives them.

use std::cmp::Ordering::{Greater, Less};

use copycost_common::HostBuffer;
use rayon::slice::ParallelSliceMut;

use crate::{Error, Weight};

/// An edge list. An `End` is a vertex's index, or its id in a file whose vertices are not numbered yet.
#[derive(Default)]
pub(crate) struct ArcList<End = u32> {
    /// The vertices that each entry leads from and to.
    pub ends: Vec<[End; 2]>,
    pub weights: ListedWeights,
}

impl<End> ArcList<End> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Keeps the memory, and the weights' type, for the next entries of the same file.
    pub fn clear(&mut self) {
        self.ends.clear();
        match &mut self.weights {
            ListedWeights::Narrow(all) => all.clear(),
            ListedWeights::Wide(all) => all.clear(),
            ListedWeights::Real(all) => all.clear(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, from: End, to: End, weight: Weight) {
        self.ends.push([from, to]);
        self.weights.push(weight);
    }
}

impl ArcList {
    pub fn append(&mut self, more: &Self) -> Result<(), Error> {
        self.append_with(more, |index| index)
    }

    /// Appends entries whose ends `index` translates.
    pub fn append_with<End: Copy>(
        &mut self,
        more: &ArcList<End>,
        mut index: impl FnMut(End) -> u32,
    ) -> Result<(), Error> {
        // The list is about to double. Grouping it would take nearly as much, even if it ended here.
        if self.len() + more.len() > self.ends.capacity() {
            HostBuffer::<[u32; 3]>::check_room("rest of the graph", self.len() as u128)?;
        }
        let ends = more.ends.iter().map(|&[from, to]| [index(from), index(to)]);
        self.ends.extend(ends);
        match (&mut self.weights, &more.weights) {
            (ListedWeights::Narrow(all), ListedWeights::Narrow(more)) => all.extend(more),
            (ListedWeights::Real(all), ListedWeights::Real(more)) => all.extend(more),
            (all, others) => (0..more.len()).for_each(|entry| all.push(others.get(entry))),
        }
        Ok(())
    }

    /// Appends the reverse of every entry but loops.
    pub fn add_reverses(&mut self) {
        self.add_reverses_of(0..self.len());
    }

    pub fn add_reverses_of(&mut self, entries: impl Iterator<Item = usize>) {
        for entry in entries {
            let [from, to] = self.ends[entry];
            if from != to {
                self.push(to, from, self.weights.get(entry));
            }
        }
    }

    /// Whether the entries pair off with reverses of the same weight, loops aside.
    pub fn has_every_reverse(&self) -> bool {
        let going = |order| {
            let entries = self.ends.iter().enumerate();
            entries.filter(move |(_, [from, to])| from.cmp(to) == order)
        };
        let edges = |order| {
            let edge = |(entry, &[from, to]): (usize, &[u32; 2])| {
                let weight = match self.weights.get(entry) {
                    Weight::Integer(weight) => weight,
                    Weight::Real(weight) => weight.to_bits(),
                };
                (from.min(to), from.max(to), weight)
            };
            let mut edges: Vec<_> = going(order).map(edge).collect();
            edges.par_sort_unstable();
            edges
        };
        going(Less).count() == going(Greater).count() && edges(Less) == edges(Greater)
    }

    /// The ends and the weight of the first entry that weighs less than zero.
    pub fn first_negative(&self) -> Option<([u32; 2], f64)> {
        let ListedWeights::Real(all) = &self.weights else {
            return None;
        };
        let entry = all.iter().position(|&weight| weight < 0.0)?;
        Some((self.ends[entry], all[entry]))
    }
}

/// One weight per entry, in the narrowest type that holds them all.
pub(crate) enum ListedWeights {
    Narrow(Vec<u32>),
    Wide(Vec<u64>),
    Real(Vec<f64>),
}

impl Default for ListedWeights {
    fn default() -> Self {
        Self::Narrow(Vec::new())
    }
}

impl ListedWeights {
    #[inline(always)]
    pub fn push(&mut self, weight: Weight) {
        match (&mut *self, weight) {
            (Self::Narrow(all), Weight::Integer(weight @ ..=0xffff_ffff)) => all.push(weight as _),
            (Self::Wide(all), Weight::Integer(weight)) => all.push(weight),
            (Self::Real(all), Weight::Integer(weight)) => all.push(weight as f64),
            (Self::Real(all), Weight::Real(weight)) => all.push(weight),
            (_, Weight::Integer(weight)) => self.widened().push(weight),
            (_, Weight::Real(weight)) => self.made_real().push(weight),
        }
    }

    fn get(&self, entry: usize) -> Weight {
        match self {
            Self::Narrow(all) => Weight::Integer(all[entry].into()),
            Self::Wide(all) => Weight::Integer(all[entry]),
            Self::Real(all) => Weight::Real(all[entry]),
        }
    }

    /// Converts to 64-bit weights. They must be integers.
    #[cold]
    fn widened(&mut self) -> &mut Vec<u64> {
        if let Self::Narrow(all) = self {
            *self = Self::Wide(all.iter().map(|&weight| weight.into()).collect());
        }
        match self {
            Self::Wide(all) => all,
            _ => unreachable!("real weights are never made integers"),
        }
    }

    #[cold]
    pub fn made_real(&mut self) -> &mut Vec<f64> {
        *self = Self::Real(match std::mem::take(self) {
            Self::Narrow(all) => all.into_iter().map(f64::from).collect(),
            Self::Wide(all) => all.into_iter().map(|weight| weight as f64).collect(),
            Self::Real(all) => all,
        });
        match self {
            Self::Real(all) => all,
            _ => unreachable!("they have just been made real"),
        }
    }
}
