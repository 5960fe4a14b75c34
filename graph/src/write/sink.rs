//! A file being written, row by row.

use std::io::{self, Write};

use indicatif::ProgressBar;

use crate::{Graph, Label, Weight};

const BUFFER_BYTES: usize = 1 << 16;

/// Gathers bytes without failing, and passes them on between rows.
pub(super) struct Sink<'a> {
    file: &'a mut dyn Write,
    buffer: Vec<u8>,
    pub bar: ProgressBar,
}

impl<'a> Sink<'a> {
    pub fn new(file: &'a mut dyn Write, bar: ProgressBar) -> Self {
        let buffer = Vec::new();
        Self { file, buffer, bar }
    }

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.buffer.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// Every name is quoted, so that none passes for a comment or for two fields.
    pub fn label(&mut self, label: Label) -> &mut Self {
        match label.in_cell() {
            Label::Id(id) => self.number(id),
            Label::Name(name) => self.put("\"").put(name.replace('"', "\"\"")).put("\""),
        }
    }

    /// A whole weight has no point even in a real graph, since most programs read only integers.
    pub fn weight(&mut self, weight: Weight) -> &mut Self {
        match (weight, weight.whole()) {
            (Weight::Integer(weight), _) => self.number(weight),
            (_, Some(whole)) => self.number(whole),
            (_, None) => self.put(weight.to_string()),
        }
    }

    /// Has `write` put each arc, as its indices and its weight, in the order of the rows.
    pub fn arcs(
        &mut self,
        graph: &Graph,
        mut write: impl FnMut(&mut Self, u32, u32, Weight),
    ) -> io::Result<()> {
        self.rows(graph, graph.sources(), |sink, from| {
            graph.for_each_arc(from, |to, weight| write(sink, from, to, weight));
        })
    }

    /// Has `write` put each of some vertices' rows.
    pub fn rows(
        &mut self,
        graph: &Graph,
        vertices: impl Iterator<Item = u32>,
        mut write: impl FnMut(&mut Self, u32),
    ) -> io::Result<()> {
        let mut arcs = 0;
        for vertex in vertices {
            write(self, vertex);
            arcs += graph.degree(vertex);
            if self.buffer.len() >= BUFFER_BYTES {
                self.flush()?;
                self.bar.inc(std::mem::take(&mut arcs));
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}
