//! Catalogs as plain MessagePack values.

use taut_catalog::{Leads, Node, Predicate, RawCatalog, Row, SolutionIndex, Unreadable, Value};

const MAX_NESTING: usize = 128;
const MAX_VALUES: usize = 1 << 25;
const MAX_ITEMS: usize = 1 << 21;

/// A catalog with no solutions, whose last bytes are its tree.
fn with_tree(tree: &[u8]) -> Vec<u8> {
    [b"\x82\xa9solutions\x90\xa7library", tree].concat()
}

/// The bytes of the first value, which is passed over and not built.
fn encoded(bytes: &[u8]) -> Result<Vec<u8>, Unreadable> {
    RawCatalog::pieces(&with_tree(bytes)).map(|catalog| catalog.tree.to_vec())
}

#[test]
fn every_form_reads_back_and_no_prefix_of_it_does() {
    let bounds = [7, 8, 15, 16, 31, 32, 63].into_iter().flat_map(|bits| [-(1 << bits), (1 << bits) - 1, 1 << bits]);
    let mut items: Vec<_> = bounds.chain([-1, u64::MAX.into()]).map(Value::Integer).collect();
    items.extend([0, 31, 32, 256].map(|length| Value::Text("x".repeat(length).into())));
    items.extend([Value::Nil, Value::Bool(true), Value::Float(0.5), Value::Bytes(&[1, 2])]);
    let value = Value::Map(vec![(Value::Integer(3), Value::List(items))]);
    let bytes = value.to_bytes();
    assert_eq!(Value::parse(&bytes).unwrap(), value);
    assert_eq!(encoded(&[&bytes[..], b"more"].concat()).unwrap(), bytes);
    for prefix in (0..bytes.len()).map(|length| &bytes[..length]) {
        assert!(matches!(Value::parse(prefix), Err(Unreadable::Truncated)));
        assert!(matches!(encoded(prefix), Err(Unreadable::Truncated)));
    }
}

#[test]
fn a_thinned_table_keeps_one_row_of_each_kind() {
    let row =
        |key: Value<'static>, index| Value::Map(vec![("key".into(), key), ("index".into(), Value::Integer(index))]);
    let sized = |size, index| row(Value::List(vec![Value::Integer(size)]), index);
    let table = |rows| Value::Map(vec![("table".into(), Value::List(rows))]);
    let [short, wordy] = [Vec::new(), vec!["9".into()]].map(|key| row(Value::List(key), 7));
    let whole = table(vec![sized(1, 7), sized(2, 7), sized(3, 8), short.clone(), sized(4, 7), wordy.clone()]);
    let thinned = table(vec![sized(1, 7), sized(3, 8), short, wordy]);
    assert_eq!(RawCatalog::outline(&with_tree(&whole.to_bytes())).unwrap().tree, thinned);
}

#[test]
fn a_compact_table_stands_for_its_rows_and_one_with_an_odd_row_stays_a_list() {
    let row = |size| serde_json::json!({"index": 7, "key": [1, size], "speed": 0.5});
    for (size, is_compact) in [(2_i64, true), (-1, false), (1 << 32, false)] {
        let tree = rmp_serde::to_vec(&serde_json::json!({"table": [row(1), row(size)]})).unwrap();
        let bytes = with_tree(&tree);
        let compact = RawCatalog::compact(&bytes).unwrap().tree;
        assert_eq!((matches!(compact["table"], Value::Table(_)), compact.to_bytes()), (is_compact, tree));
    }
}

#[test]
fn depth_and_claimed_lengths_are_bounded() {
    let nested = |levels| [vec![0x91; levels], vec![0]].concat();
    assert!(Value::parse(&nested(MAX_NESTING - 1)).is_ok());
    assert!(matches!(Value::parse(&nested(MAX_NESTING)), Err(Unreadable::TooDeep)));
    assert!(matches!(encoded(&nested(1 << 20)), Err(Unreadable::TooDeep)));
    assert!(matches!(Value::parse(&[0xdd, 0xff, 0xff, 0xff, 0xff, 0]), Err(Unreadable::Truncated)));
    let zeros = |count: usize| [&[0xdd][..], &(count as u32).to_be_bytes(), &vec![0; count]].concat();
    assert!(matches!(Value::parse(&zeros(MAX_ITEMS + 1)), Err(Unreadable::TooManyItems)));
    let wide = [vec![0xdc, 0, 16], zeros(MAX_VALUES / 16).repeat(16)].concat();
    assert!(matches!(Value::parse(&wide), Err(Unreadable::TooManyValues)));
}

#[test]
fn rows_for_other_processors_lead_nowhere() {
    let on = |processor: &str| Predicate::Gpu { value: Box::new(Predicate::Processor { value: processor.into() }) };
    let rows = [(on("gfx1030"), 7), (on("gfx1030").negated(), 8), (on("gfx1201"), -1)]
        .map(|(predicate, index)| Row { predicate, library: Node::Single { index: SolutionIndex::from(index) } });
    let bytes = rmp_serde::to_vec_named(&Node::Hardware { rows: rows.into() }).unwrap();
    let tree = Value::parse(&bytes).unwrap();
    let indices = [Some("gfx1030"), Some("gfx1201"), None].map(|arch| Vec::from_iter(Leads::of(&tree, arch).indices()));
    assert_eq!(indices, [vec![7], vec![8], vec![7, 8]]);
}

#[test]
fn only_what_is_flat_shares_a_line() {
    let json = serde_json::json!({
        "rows": [{"key": [1, 2], "speed": 3.0}, {"name": "a: \"b\"", "speed": 1e-7}],
        "solutions": [],
    });
    let expected = "---
rows:
  - key: [1, 2]
    speed: 3.0
  - {name: \"a: \\\"b\\\"\", speed: 0.0000001}
solutions: []
...
";
    assert_eq!(Value::parse(&rmp_serde::to_vec(&json).unwrap()).unwrap().to_yaml(), expected);
}
