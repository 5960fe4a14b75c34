//! A job's buffers: what they start with, and whether two runs left them the same.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use copycost_common::{Backend, HostBuffer, npy};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;
use toml::Value;

use super::element::Element;

/// A `[buffers.NAME]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    r#type: Element,
    count: Option<usize>,
    fill: Option<Value>,
    below: Option<i64>,
    file: Option<String>,
    #[serde(default)]
    output: bool,
    #[serde(default)]
    tolerance: f64,
    place: Option<Backend>,
}

pub struct Buffer {
    pub name: &'static str,
    element: Element,
    pub bytes: usize,
    /// What it holds when a run begins, if that is defined.
    pub contents: Option<HostBuffer<u8>>,
    pub is_output: bool,
    tolerance: f64,
    /// The backend that places it, whichever places the others.
    pub place: Option<Backend>,
    pub file: Option<PathBuf>,
}

impl Buffer {
    pub fn new(name: &'static str, description: Description, folder: &Path) -> Result<Self> {
        let (element, below) = (description.r#type, description.below);
        let (fill, tolerance, place) = (description.fill, description.tolerance, description.place);
        ensure!(
            (0.0..1.0).contains(&tolerance),
            "its tolerance is relative, so from 0 to less than 1"
        );
        ensure!(
            !matches!(place, Some(Backend::Cpu | Backend::Peer)),
            "its place can be zero-copy, copy or pageable"
        );
        let is_random = fill
            .as_ref()
            .and_then(Value::as_str)
            .is_some_and(|word| word.eq_ignore_ascii_case("random"));
        ensure!(
            below.is_none() || is_random,
            "`below` goes with fill = \"random\""
        );
        let bytes = description
            .count
            .map(|count| count.saturating_mul(element.bytes()));
        let file = description.file.map(|file| folder.join(file));
        let contents = match (&file, fill, bytes) {
            (Some(_), Some(_), _) => bail!("it has both a file and a fill"),
            (Some(file), None, _) => Some(read(name, file, element, bytes)?),
            (None, _, None) => bail!("it needs a count or a file"),
            (None, Some(_), Some(bytes)) if is_random => Some(random(name, element, bytes, below)?),
            (None, Some(fill), Some(bytes)) => Some(filled(name, element, bytes, &fill)?),
            (None, None, Some(_)) => None,
        };
        let bytes = contents
            .as_ref()
            .map_or(bytes.unwrap_or(0), |contents| contents.len());
        ensure!(bytes > 0, "it is empty");
        Ok(Self {
            name,
            element,
            bytes,
            contents,
            is_output: description.output,
            tolerance,
            place,
            file,
        })
    }

    /// Scratch stays on the device under every backend.
    pub fn is_scratch(&self) -> bool {
        self.contents.is_none() && !self.is_output && self.place.is_none()
    }

    pub fn sum(&self, contents: &[u8]) -> f64 {
        contents
            .chunks(self.element.bytes())
            .map(|item| self.element.get(item))
            .sum()
    }

    pub fn check_against(&self, first: &[u8], later: &[u8]) -> Result<()> {
        let (name, size) = (self.name, self.element.bytes());
        for (index, (old, new)) in first.chunks(size).zip(later.chunks(size)).enumerate() {
            let (expected, found) = (self.element.get(old), self.element.get(new));
            ensure!(!found.is_nan(), "{name}[{index}] is NaN");
            let gap = (found - expected).abs();
            let is_near = self.element.is_real()
                && gap.is_finite()
                && gap <= self.tolerance * found.abs().max(expected.abs());
            ensure!(
                old == new || is_near,
                "{name}[{index}] is {found}, but was {expected} in the first run; an output needs a `fill` unless \
                 the kernels write all of it, and a `tolerance` if its rounding depends on their order, and __device__ variables \
                 keep their values from run to run"
            );
        }
        Ok(())
    }
}

fn read(
    name: &'static str,
    path: &Path,
    element: Element,
    wanted: Option<usize>,
) -> Result<HostBuffer<u8>> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = BufReader::new(File::open(path).with_context(unreadable)?);
    let array = npy::Array::at_start_of(&mut file).with_context(unreadable)?;
    let stored = file.get_ref().metadata().with_context(unreadable)?.len();
    let mut bytes = stored as usize;
    if let Some(array) = &array {
        let (path, held, count) = (path.display(), &array.element, array.count());
        ensure!(
            *held == element.to_string(),
            "{path} holds {held}, not {element}"
        );
        bytes -= file.stream_position()? as usize;
        ensure!(
            count.checked_mul(element.bytes() as u64) == Some(bytes as u64),
            "{path} declares {count} items, and has {bytes} bytes of them"
        );
    }
    let has = format!("{} has {bytes} bytes", path.display());
    ensure!(
        bytes.is_multiple_of(element.bytes()),
        "{has}, which is no whole number of {element}"
    );
    ensure!(
        wanted.is_none_or(|wanted| wanted == bytes),
        "{has}, which is not its count of {element}"
    );
    let mut outcome = Ok(());
    let contents = HostBuffer::new(name, bytes, |contents| {
        outcome = match &array {
            Some(array) => array.read(&mut file, contents),
            None => file.read_exact(contents).map_err(Into::into),
        }
    })?;
    outcome.with_context(unreadable).map(|()| contents)
}

fn filled(
    name: &'static str,
    element: Element,
    bytes: usize,
    fill: &Value,
) -> Result<HostBuffer<u8>> {
    match fill.as_str() {
        Some(word) if word.eq_ignore_ascii_case("index") => {
            generate(name, element, bytes, |index, item| {
                element.put_whole(index, item)
            })
        }
        Some(word) => bail!("its fill is a number, \"index\" or \"random\", not {word:?}"),
        None => {
            let value = element.encode(fill)?;
            generate(name, element, bytes, |_, item| item.copy_from_slice(&value))
        }
    }
}

/// The same for the same name.
fn random(
    name: &'static str,
    element: Element,
    bytes: usize,
    below: Option<i64>,
) -> Result<HostBuffer<u8>> {
    if let Some(below) = below {
        ensure!(below > 0, "`below` must be positive");
        element.encode(&(below - 1).into())?;
    }
    let mut random = ChaCha8Rng::seed_from_u64(crc32fast::hash(name.as_bytes()).into());
    generate(name, element, bytes, |_, item| {
        match (element.is_real(), below) {
            (true, _) => element.put_real(
                f64::from(random.random::<f32>()) * below.unwrap_or(1) as f64,
                item,
            ),
            (false, Some(below)) => element.put_whole(random.random_range(0..below), item),
            (false, None) => element.put_whole(random.random(), item),
        }
    })
}

fn generate(
    name: &'static str,
    element: Element,
    bytes: usize,
    mut put: impl FnMut(i64, &mut [u8]),
) -> Result<HostBuffer<u8>> {
    let fill = |contents: &mut [u8]| {
        (0..)
            .zip(contents.chunks_mut(element.bytes()))
            .for_each(|(index, item)| put(index, item));
    };
    Ok(HostBuffer::new(name, bytes, fill)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numpy_file_gives_its_items_without_its_header() {
        let items = [7, 0, 9, 3].map(u32::to_le_bytes).concat();
        let file = tempfile::NamedTempFile::new().unwrap();
        let read_as = |element, count| {
            std::fs::write(&file, [npy::header("<u4", count), items.clone()].concat()).unwrap();
            let contents = read("keys", file.path(), element, None);
            (contents.map(|contents| contents.to_vec())).map_err(|error| error.to_string())
        };
        assert_eq!(read_as(Element::U32, 4).unwrap(), items);
        assert!(
            read_as(Element::F32, 4)
                .unwrap_err()
                .contains("holds u32, not f32")
        );
        assert!(
            read_as(Element::U32, 5)
                .unwrap_err()
                .contains("declares 5 items")
        );
    }
}
