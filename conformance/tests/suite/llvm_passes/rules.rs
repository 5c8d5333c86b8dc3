//! On short sequences, the strict emulator stops exactly where LLVM inserts a guard. The text files have the sequences,
//! and `rules.txt` explains their form.

use super::sequence::{Judgement, judge};
use super::{GCN, RDNA, RDNA1, targets};

/// A row of a file, for one target.
struct Rule<'a> {
    line: usize,
    verdict: char,
    sequence: &'a str,
}

fn rules(file: &str, column: usize) -> Vec<Rule<'_>> {
    let rows = file.lines().zip(1..).filter(|(row, _)| !row.is_empty() && !row.starts_with('#'));
    let rules = rows.map(|(row, line)| {
        let (verdicts, sequence) = row.split_once("  ").unwrap();
        Rule { line, verdict: verdicts.chars().nth(column).unwrap(), sequence }
    });
    rules.filter(|rule| rule.verdict != '-').collect()
}

fn assert_holds(file: &str, columns: &[&str]) {
    let mut wrong = Vec::new();
    for (column, target) in targets(columns).into_iter().enumerate() {
        let rules = rules(file, column);
        let Some(judgements) = judge(&Vec::from_iter(rules.iter().map(|rule| rule.sequence)), target) else { return };
        for (Rule { line, verdict, sequence }, Judgement { verdict: found, added }) in rules.iter().zip(judgements) {
            if found != Ok(*verdict) {
                let name = target.name;
                wrong.push(format!("line {line} on {name}: {found:?}, not {verdict}: {sequence}; LLVM adds {added:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_emulator_stops_where_llvm_inserts_a_guard_on_gcn() {
    assert_holds(include_str!("rules_gcn.txt"), &GCN);
}

#[test]
fn the_emulator_stops_where_llvm_inserts_a_guard_on_rdna1() {
    assert_holds(include_str!("rules_rdna1.txt"), &RDNA1);
}

#[test]
fn the_emulator_stops_where_llvm_inserts_a_guard_on_later_rdna() {
    assert_holds(include_str!("rules.txt"), &RDNA);
}
