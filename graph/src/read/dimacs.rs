//! The shortest-path and max-flow formats of the DIMACS implementation challenges.
//!
//! ```text
//! c a comment
//! p max VERTICES ARCS
//! n SOURCE s
//! n SINK t
//! a FROM TO WEIGHT
//! ```

use super::body::{self, BatchOf, Grammar};
use super::fields::{BLANKS, Fields, Problem, unlike_the_first};
use super::header::Header;
use super::text::Text;
use crate::arc_list::ArcList;
use crate::{Error, Graph, Weight};

#[derive(Clone, Copy)]
enum Kind {
    Arc,
    Node,
    Header,
}

const KINDS: [(&str, Kind); 3] = [("a", Kind::Arc), ("n", Kind::Node), ("p", Kind::Header)];

#[derive(Clone, Copy, Default)]
struct Terminal {
    vertex: u32,
    is_sink: bool,
}

struct Dimacs {
    header: Header,
    is_flow: bool,
    weighted: bool,
}

/// Reads from the header, which is the current line, to the end of the file.
pub(super) fn read(text: &mut Text, undirected: bool) -> Result<Graph, Error> {
    let mut dimacs = read_header(text)?;
    let mut terminals = Vec::new();
    while text.advance()? {
        let mut fields = Fields::new(text.line(), BLANKS);
        if let Some(b"a" | b"A") = fields.next() {
            dimacs.weighted = fields.nth(2).is_some();
            text.put_back();
            break;
        }
        let mut batch = BatchOf::<Dimacs>::default();
        text.parse(|fields| dimacs.line(fields, &mut batch))?;
        terminals.extend(batch.remarks.iter().map(|&(_, found)| (text.lines, found)));
    }

    let mut list = ArcList::default();
    body::read(text, &dimacs, |batch| {
        terminals.append(&mut batch.remarks);
        list.append(&batch.list)
    })?;
    dimacs.header.check_complete(text, list.len())?;
    let terminals = one_of_each(text, &terminals)?;
    let mut graph = Graph::from_list(dimacs.header.vertices, list, undirected)?;
    graph.terminals = terminals;
    Ok(graph)
}

fn read_header(text: &Text) -> Result<Dimacs, Error> {
    let (is_flow, vertices, arcs) = text.parse(|fields| {
        fields.choice("the start of a DIMACS header", &[("p", ())])?;
        let header = (
            fields.choice("the problem", &[("sp", false), ("max", true)])?,
            fields.whole("the number of vertices")?,
            fields.whole("the number of arcs")?,
        );
        fields.end()?;
        Ok(header)
    })?;
    Ok(Dimacs {
        header: Header::new(text, vertices, arcs)?,
        is_flow,
        weighted: false,
    })
}

fn one_of_each(text: &Text, all: &[(u64, Terminal)]) -> Result<(Option<u32>, Option<u32>), Error> {
    let mut chosen = [None; 2];
    for &(line, Terminal { vertex, is_sink }) in all {
        if *chosen[usize::from(is_sink)].get_or_insert(vertex) != vertex {
            let role = if is_sink { "sink" } else { "source" };
            let problem = format!("a second {role}; a file names one");
            return Err(Error::malformed(text.path, line, problem));
        }
    }
    Ok(chosen.into())
}

impl Grammar for Dimacs {
    type End = u32;
    type Remark = Terminal;

    fn header(&self) -> Option<&Header> {
        Some(&self.header)
    }

    #[inline(always)]
    fn line(&self, fields: &mut Fields, batch: &mut BatchOf<Self>) -> Result<(), Problem> {
        if !fields.take_prefix(b"a ") {
            match self.find_arc(*fields, batch)? {
                Some(after_the_letter) => *fields = after_the_letter,
                None => return Ok(()),
            }
        }
        let from = fields.vertex("the arc's start", self.header.vertices)?;
        let to = fields.vertex("the arc's target", self.header.vertices)?;
        let weight = match fields.peek().is_some() {
            has_weight if has_weight != self.weighted => return Err(unlike_the_first(has_weight)),
            true => fields.weight()?,
            false => Weight::Integer(1),
        };
        batch.list.push(from, to, weight);
        fields.end()
    }
}

impl Dimacs {
    /// Deals with a line that is no arc, or returns the fields of one that is.
    fn find_arc<'a>(
        &self,
        mut fields: Fields<'a>,
        batch: &mut BatchOf<Self>,
    ) -> Result<Option<Fields<'a>>, Problem> {
        if let None | Some(b'c' | b'C') = fields.peek() {
            return Ok(None);
        }
        match fields.choice("the start of a DIMACS line", &KINDS)? {
            Kind::Arc => return Ok(Some(fields)),
            Kind::Header => return Err("a second \"p\" line; a file holds one graph".into()),
            Kind::Node => match self.terminal(fields) {
                Ok(terminal) => batch.remark(terminal),
                Err(problem) if self.is_flow => return Err(problem),
                // Shortest-path files use these lines for other things.
                Err(_) => {}
            },
        }
        Ok(None)
    }

    fn terminal(&self, mut fields: Fields) -> Result<Terminal, Problem> {
        let vertex = fields.vertex("the terminal", self.header.vertices)?;
        let is_sink = fields.choice("its role", &[("s", false), ("t", true)])?;
        fields.end()?;
        Ok(Terminal { vertex, is_sink })
    }
}
