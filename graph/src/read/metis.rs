//! The adjacency lists of METIS, by George Karypis and Vipin Kumar. Both ends list each edge.
//!
//! ```text
//! % a comment
//! VERTICES EDGES [FORMAT [VERTEX_WEIGHTS]]
//! [SIZE] [VERTEX_WEIGHT ...] NEIGHBOUR [WEIGHT] NEIGHBOUR [WEIGHT] ...
//! ```

use super::body::{self, BatchOf, Grammar};
use super::fields::{Fields, Problem};
use super::header::Header;
use super::text::Text;
use crate::arc_list::ArcList;
use crate::{Error, Graph, Weight};

/// A hub's neighbours are all on one line.
const LONGEST_LINE_BYTES: usize = 1 << 30;

struct Metis {
    /// Its entries are arcs, two for each edge.
    header: Header,
    /// The sizes and weights of a vertex, which come before its neighbours.
    numbers_per_vertex: u64,
    weighted: bool,
}

/// Reads from the header, which is the current line, to the end of the file.
pub(super) fn read(text: &mut Text) -> Result<Graph, Error> {
    let metis = read_header(text)?;
    let header = &metis.header;
    text.longest_line = LONGEST_LINE_BYTES;

    let (mut list, mut comments, mut rows, mut loops) = (ArcList::default(), Vec::new(), 0, 0);
    body::read(text, &metis, |batch| {
        for [from, to] in &mut batch.list.ends {
            *from += batch.rows_before as u32;
            loops += usize::from(from == to);
        }
        rows += batch.rows;
        comments.extend(batch.remarks.iter().map(|&(line, ())| line));
        list.append(&batch.list)
    })?;

    // An empty last line without a line break cannot be told from none.
    let unseen = u64::from(metis.numbers_per_vertex == 0);
    if rows + unseen < header.vertices.into() {
        return Err(text.error(format!(
            "the file ends after {rows} of the {} vertices that line {} declares; \
             one without neighbours needs an empty line",
            header.vertices, header.line
        )));
    }
    // A loop is an edge that is listed once.
    header.check_complete(text, list.len() + loops)?;

    let mut graph = Graph::from_list(header.vertices, list, false)?;
    if let Some([from, to]) = graph.unmatched_arc() {
        let uncommented = header.line + 1 + u64::from(from);
        let line = (comments.iter()).fold(uncommented, |line, &at| line + u64::from(at <= line));
        let (from, to) = (graph.id_of(from), graph.id_of(to));
        let alike = if metis.weighted {
            " with that weight"
        } else {
            ""
        };
        let problem = format!("vertex {from} lists {to}, but {to} does not list {from}{alike}");
        return Err(Error::malformed(text.path, line, problem));
    }
    graph.mirrored = true;
    Ok(graph)
}

fn read_header(text: &Text) -> Result<Metis, Error> {
    let [vertices, edges, format, vertex_weights] = text.parse(|fields| {
        let vertices = fields.whole("the number of vertices")?;
        let edges = fields.whole("the number of edges")?;
        let mut optional = |what| fields.peek().map_or(Ok(0), |_| fields.whole(what));
        let format = optional("the format")?;
        let vertex_weights = optional("the number of vertex weights")?;
        fields.end()?;
        Ok([vertices, edges, format, vertex_weights])
    })?;
    let [sizes @ 0..=1, has_vertex_weights @ 0..=1, weights @ 0..=1] =
        [format / 100, format / 10 % 10, format % 10]
    else {
        return Err(text.error(format!(
            "expected up to three digits of 0 or 1 as the format, found {format}"
        )));
    };
    if has_vertex_weights == 0 && vertex_weights > 1 {
        return Err(text.error(format!(
            "the format has no vertex weights, but {vertex_weights} are declared"
        )));
    }
    Ok(Metis {
        header: Header::new(text, vertices, edges.saturating_mul(2))?,
        numbers_per_vertex: sizes.saturating_add(has_vertex_weights * vertex_weights.max(1)),
        weighted: weights == 1,
    })
}

impl Grammar for Metis {
    type End = u32;
    /// A comment, which moves every later vertex down a line.
    type Remark = ();

    fn header(&self) -> Option<&Header> {
        Some(&self.header)
    }

    #[inline(always)]
    fn line(&self, fields: &mut Fields, batch: &mut BatchOf<Self>) -> Result<(), Problem> {
        let Header { vertices, line, .. } = self.header;
        let is_surplus = batch.rows_before + batch.rows >= vertices.into();
        match fields.peek() {
            Some(b'%') => {
                batch.remark(());
                return Ok(());
            }
            None if is_surplus => return Ok(()),
            Some(_) if is_surplus => {
                return Err(format!(
                    "more lines than the {vertices} vertices that line {line} declares; \
                     an empty line counts as one"
                ));
            }
            _ => batch.rows += 1,
        }
        for _ in 0..self.numbers_per_vertex {
            fields.whole("the vertex's size or weight")?;
        }
        while fields.peek().is_some() {
            let to = fields.vertex("a neighbour", vertices)?;
            let weight = match self.weighted {
                true => fields.weight()?,
                false => Weight::Integer(1),
            };
            batch.list.push(batch.rows as u32 - 1, to, weight);
        }
        Ok(())
    }
}
