//! The ids under which users know the vertices.

/// The id of each index. Both ascend together.
pub(crate) enum Ids {
    /// Consecutive, starting here.
    From(u64),
    Listed(Vec<u64>),
    /// In ascending order. The ids count them from 1.
    Named(Vec<Box<str>>),
}

impl Ids {
    /// From distinct ids in ascending order, of which there is at least one.
    pub fn new(mut ids: Vec<u64>) -> Self {
        if ids[ids.len() - 1] - ids[0] == ids.len() as u64 - 1 {
            return Self::From(ids[0]);
        }
        ids.shrink_to_fit();
        Self::Listed(ids)
    }

    #[inline]
    pub fn of(&self, index: u32) -> u64 {
        match self {
            Self::From(first) => first + u64::from(index),
            Self::Listed(ids) => ids[index as usize],
            Self::Named(_) => u64::from(index) + 1,
        }
    }

    /// Consecutive ids go on past the last vertex, so the caller checks the bound.
    pub fn index_of(&self, id: u64) -> Option<u32> {
        match self {
            Self::From(first) => id.checked_sub(*first)?.try_into().ok(),
            Self::Listed(ids) => Some(ids.binary_search(&id).ok()? as u32),
            Self::Named(_) => id.checked_sub(1)?.try_into().ok(),
        }
    }
}
