//! Sorting trials into groups, and their repeats into one figure.

use std::collections::BTreeMap;

use statrs::statistics::{Data, Median};

use super::Trial;

/// The trials that share each key, in the order of the keys.
pub fn group<'a, Key: Ord>(
    trials: impl IntoIterator<Item = &'a Trial>,
    key: impl Fn(&'a Trial) -> Key,
) -> std::collections::btree_map::IntoIter<Key, Vec<&'a Trial>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for trial in trials {
        groups.entry(key(trial)).or_default().push(trial);
    }
    groups.into_iter()
}

/// `None` if there are no values.
pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<_> = values.collect();
    (!values.is_empty()).then(|| Data::new(values).median())
}
