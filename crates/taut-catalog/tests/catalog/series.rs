//! Solutions that are decoded over one another.

use serde_json::json;
use taut_catalog::{RawSolution, Series, Value};

fn solution(value: serde_json::Value) -> RawSolution<'static> {
    RawSolution::from(&Value::parse(&rmp_serde::to_vec(&value).unwrap()).unwrap())
}

#[test]
fn each_reads_as_it_does_alone_whatever_came_before() {
    let fields = json!([null, true, false, 1, 2, -1, 0.5, "a", "b", [], [1], [1, [2]], {}, {"a": 1}, {"b": {"a": 2}}]);
    let forms = |field| [json!(field), json!({"x": field, "z": 1}), json!({"y": field, "z": 1})];
    let all = Vec::from_iter(fields.as_array().unwrap().iter().flat_map(forms).map(solution));
    let mut series = Series::default();
    for (first, second) in all.iter().flat_map(|first| all.iter().map(move |second| (first, second))) {
        for next in [first, second, second] {
            series.advance(next);
            assert_eq!(*series.value(), next.value(), "among {} and {}", first.value(), second.value());
        }
    }
}

#[test]
fn only_another_count_or_float_leaves_a_shape_as_it_was() {
    let is_reshaped = |old, new| {
        let (pair, mut series) =
            ([old, new].map(|field: serde_json::Value| solution(json!({"x": field}))), Series::default());
        pair.iter().for_each(|one| series.advance(one));
        assert!(series.is_reshaped("absent"));
        series.is_reshaped("x")
    };
    assert!(!is_reshaped(json!({"a": [1, 0.5, "b"]}), json!({"a": [70_000, 2.5, "b"]})));
    let changes = json!([[1, -1], [1, 0.5], ["a", "b"], [true, false], [[1], [1, 1]], [{"a": 1}, {"b": 1}], [[], {}]]);
    for change in changes.as_array().unwrap() {
        assert!(is_reshaped(change[0].clone(), change[1].clone()), "{change}");
    }
}
