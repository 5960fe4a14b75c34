//! ECL's binary rows.

use copycost_graph::{Error, Graph};

use crate::support::*;

const ROWS: [i32; 8] = [3, 2, 0, 1, 1, 2, 1, 0];

fn load_numbers(numbers: &[i32]) -> Result<Graph, Error> {
    let bytes: Vec<_> = numbers.iter().flat_map(|n| n.to_le_bytes()).collect();
    load_file("input.egr.gz", gzip(bytes), &[])
}

#[test]
fn ids_start_at_zero_and_weights_are_optional() {
    let with = |weights: &[i32]| load_numbers(&[&ROWS, weights].concat()).unwrap();
    assert_eq!(sorted_arcs(&with(&[])), [(0, 1, 1), (2, 0, 1)]);
    assert_eq!(sorted_arcs(&with(&[7, 0])), [(0, 1, 7), (2, 0, 0)]);
    assert_eq!(with(&[7, -4]).first_negative(), Some((2, 0, -4.0)));
}

#[test]
fn a_damaged_file_is_refused_with_the_place() {
    for (numbers, complaint) in [
        (&[][..], "byte 0: the file ends after 0 of its 2 sizes"),
        (&[0, 0, 0], "byte 0: no graph has 0 vertices"),
        (&[1, -1], "and -1 arcs"),
        (
            &[i32::MAX, i32::MAX, 0],
            "after 1 of its 2147483648 offsets",
        ),
        (&[2, 1, 1, 1, 1, 0], "offset 0 is 1"),
        (&[3, 2, 0, 2, 1, 2], "byte 16: offsets rise"),
        (&[2, 2, 0, 1, 1], "offset 2 is 1"),
        (&[2, 1, 0, 1, 1, 2], "byte 20: there is no vertex 2"),
        (&ROWS[..7], "after 1 of its 2 targets"),
        (&[&ROWS[..], &[7]].concat(), "after 1 of its 2 weights"),
        (
            &[&ROWS[..], &[7, 8, 9]].concat(),
            "byte 40: the file goes on",
        ),
    ] {
        let message = load_numbers(numbers).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}
