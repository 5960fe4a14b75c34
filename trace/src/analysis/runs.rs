//! A set of bytes that is filled in any order, and takes room only for its separate runs.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Runs {
    list: Vec<Range<u64>>,
    /// How many there were when they were last merged.
    merged: usize,
}

impl Runs {
    #[inline]
    pub fn insert(&mut self, bytes: Range<u64>) {
        self.list.push(bytes);
        if self.list.len() > 2 * self.merged + 4096 {
            self.merge();
        }
    }

    /// In order, with none touching another.
    pub fn into_sorted(mut self) -> Vec<Range<u64>> {
        self.merge();
        self.list
    }

    fn merge(&mut self) {
        // The stable sort is the quicker where most are in order already.
        self.list.sort_by_key(|run| run.start);
        self.list.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        self.merged = self.list.len();
    }
}
