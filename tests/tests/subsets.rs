//! `copycost subsets`, as a user runs it.

use assert_cmd::Command;
use copycost_tests::{Folder, assert_mentions, copycost, json_of, program, refusal_of, text_of};
use serde_json::json;

fn subsets(flags: &str) -> Command {
    let mut command = program("copycost-subsets");
    command.args(flags.split_whitespace());
    command
}

#[test]
fn with_no_arguments_it_finds_the_courses_split() {
    let result = &json_of(copycost().arg("subsets"))["result"];
    assert_eq!(result["cases"], 1 << 30);
    assert_eq!(result["sums"], json!([66993712, 66993713]));
    let heavier = [6, 7, 8, 11, 13, 14, 18, 20, 21, 26, 29, 30].map(|base: u64| base.pow(5));
    assert_eq!(result["parts"][1], json!(heavier));
}

#[test]
fn the_users_numbers_are_split_shown_and_written() {
    let folder = Folder::empty();
    let mut command = subsets("8 7 6 5 3 --devices sim,sim --output parts.csv");
    let (output, _) = text_of(command.current_dir(&folder));
    assert_mentions!(output, "14 against 15", "[8, 6]", "[7, 5, 3]", "verified");
    assert_eq!(
        folder.read("parts.csv"),
        "number,part\n8,1\n7,2\n6,1\n5,2\n3,2\n"
    );
}

#[test]
fn it_moves_almost_no_data() {
    let traffic = &json_of(&mut subsets("--powers 20 --devices sim"))["traffic"];
    assert_eq!(traffic["launches"], 1);
    assert_eq!(traffic["bytes_to_device"], 20 * 8);
    assert_eq!(traffic["bytes_to_host"], 16 * 16);
}

#[test]
fn what_cannot_be_searched_is_refused_at_once() {
    for (flags, reason) in [
        ("--powers 0", "1 to 40 numbers, not 0"),
        ("--powers 99999999999", "1 to 40 numbers"),
        (&"1 ".repeat(41), "1 to 40 numbers, not 41"),
        ("18446744073709551615 1", "less than 2^64"),
    ] {
        assert_mentions!(refusal_of(&mut subsets(flags)), reason);
    }
    for flags in ["3 -4", "1.5", "1,000", "3 4 --powers 5"] {
        subsets(flags).assert().code(2);
    }
}

#[test]
fn a_sweep_counts_cases() {
    let flags = "compare subsets --sizes 256,1024 --backend cpu --runs 2";
    let (output, _) = Folder::empty().text(flags);
    assert_mentions!(output, "1^5..8^5", "1^5..10^5");
}
