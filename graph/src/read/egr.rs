//! The binary rows of Martin Burtscher's ECL codes, whose ids start at 0.
//!
//! Little-endian 32-bit integers: the vertices n, the arcs m, n + 1 offsets, m targets, and then
//! m weights or nothing.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::arc_list::ArcList;
use crate::ids::Ids;
use crate::{Error, Graph, Weight};
use copycost_common::input::Stream;

/// Counts from the header never decide how much is allocated at once.
const NUMBERS_PER_READ: usize = 1 << 14;

pub(super) fn read(path: &Path, bytes: Stream, undirected: bool) -> Result<Graph, Error> {
    let mut file = Numbers {
        path,
        bytes: BufReader::new(bytes),
        position: 0,
    };
    let mut sizes = Vec::new();
    file.take(2, "sizes", |size| {
        sizes.push(size);
        Ok(())
    })?;
    let (vertices @ 1.., arcs @ 0..) = (sizes[0], sizes[1]) else {
        let problem = format!("no graph has {} vertices and {} arcs", sizes[0], sizes[1]);
        return Err(file.error(0, problem));
    };

    let offsets = read_offsets(&mut file, vertices, arcs)?;
    let mut list = ArcList::default();
    let mut from = 0;
    file.take(arcs as usize, "targets", |to| {
        if !(0..vertices).contains(&to) {
            let last = vertices - 1;
            return Err(format!("there is no vertex {to}: ids run from 0 to {last}"));
        }
        while offsets[from + 1] as usize <= list.len() {
            from += 1;
        }
        list.ends.push([from as u32, to as u32]);
        Ok(())
    })?;
    drop(offsets);

    if file.is_finished()? {
        (0..arcs).for_each(|_| list.weights.push(Weight::Integer(1)));
    } else {
        file.take(arcs as usize, "weights", |weight| {
            let exact = weight.try_into().map(Weight::Integer);
            list.weights
                .push(exact.unwrap_or(Weight::Real(weight.into())));
            Ok(())
        })?;
    }
    if !file.is_finished()? {
        return Err(file.error(file.position, "the file goes on after its weights".into()));
    }
    let mut graph = Graph::from_list(vertices as u32, list, undirected)?;
    graph.ids = Ids::From(0);
    Ok(graph)
}

fn read_offsets(file: &mut Numbers, vertices: i32, arcs: i32) -> Result<Vec<i32>, Error> {
    let mut offsets = Vec::new();
    file.take(vertices as usize + 1, "offsets", |offset| {
        let allowed = match offsets.last() {
            None => 0..=0,
            Some(_) if offsets.len() == vertices as usize => arcs..=arcs,
            Some(&before) => before..=arcs,
        };
        if !allowed.contains(&offset) {
            let index = offsets.len();
            return Err(format!(
                "offsets rise from 0 to the {arcs} arcs, but offset {index} is {offset}"
            ));
        }
        offsets.push(offset);
        Ok(())
    })?;
    Ok(offsets)
}

struct Numbers<'a> {
    path: &'a Path,
    bytes: BufReader<Stream>,
    position: u64,
}

impl Numbers<'_> {
    /// Gives `keep` the next `count` numbers, which `what` names.
    fn take(
        &mut self,
        count: usize,
        what: &str,
        mut keep: impl FnMut(i32) -> Result<(), String>,
    ) -> Result<(), Error> {
        let mut buffer = Vec::new();
        for done in (0..count).step_by(NUMBERS_PER_READ) {
            let wanted = NUMBERS_PER_READ.min(count - done);
            buffer.clear();
            (self.bytes.by_ref().take(4 * wanted as u64))
                .read_to_end(&mut buffer)
                .map_err(|cause| Error::unreadable(self.path, cause))?;
            let (numbers, _) = buffer.as_chunks();
            for &number in numbers {
                keep(i32::from_le_bytes(number))
                    .map_err(|problem| self.error(self.position, problem))?;
                self.position += 4;
            }
            if numbers.len() < wanted {
                let found = done + numbers.len();
                let problem = format!("the file ends after {found} of its {count} {what}");
                return Err(self.error(self.position, problem));
            }
        }
        Ok(())
    }

    fn is_finished(&mut self) -> Result<bool, Error> {
        (self.bytes.fill_buf())
            .map(<[u8]>::is_empty)
            .map_err(|cause| Error::unreadable(self.path, cause))
    }

    fn error(&self, byte: u64, problem: String) -> Error {
        Error::Damaged {
            path: self.path.to_owned(),
            byte,
            problem,
        }
    }
}
