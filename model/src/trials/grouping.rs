//! Sorting trials into groups, and their repeats into one figure.

use std::collections::{BTreeMap, BTreeSet};

use statrs::statistics::{Data, Median};

use super::{Checksum, Trial};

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

/// Where one name stands for several contents, adds each one's checksum to it, so that they are never pooled.
pub fn tell_inputs_apart<'a>(trials: impl IntoIterator<Item = &'a mut Trial>) {
    let mut names = BTreeMap::<_, Vec<(&mut String, u32)>>::new();
    for trial in trials {
        let Some(Checksum(checksum)) = trial.content else {
            continue;
        };
        for name in [&mut trial.input, &mut trial.family] {
            names
                .entry((&trial.workload, name.clone()))
                .or_default()
                .push((name, checksum));
        }
    }
    for uses in names.into_values() {
        if BTreeSet::from_iter(uses.iter().map(|&(_, checksum)| checksum)).len() > 1 {
            for (name, checksum) in uses {
                *name += &format!(" #{checksum:08x}");
            }
        }
    }
}

/// `None` if there are no values.
pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<_> = values.collect();
    (!values.is_empty()).then(|| Data::new(values).median())
}
