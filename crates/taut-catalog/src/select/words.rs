//! Conditions and keys as an explanation shows them.

use std::fmt::{self, Display, Formatter};

use crate::{Dimension, Predicate};

impl Display for Dimension {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(["m", "n", "batch", "k"][*self as usize])
    }
}

/// Bounds and multiples in plain words, and the rest by the host's names.
impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], word| parts.iter().map(Self::to_string).collect::<Vec<_>>().join(word);
        match (self, self.range().map(|(size, range)| (size, range.into_inner())), self.multiple()) {
            (Self::True, ..) => f.write_str("any call"),
            (Self::And { value }, ..) => f.write_str(&joined(value, ", ")),
            (Self::Or { value }, ..) => write!(f, "({})", joined(value, " or ")),
            (Self::Not { value }, ..) => write!(f, "not ({value})"),
            (Self::Gpu { value }, ..) => value.fmt(f),
            (Self::DeterministicMode { value }, ..) => f.write_str(if *value { "no atomics" } else { "atomics" }),
            (_, Some((size, (least, most))), _) if least == most => write!(f, "{size} = {least}"),
            (_, Some((size, (0, most))), _) => write!(f, "{size} <= {most}"),
            (_, Some((size, (least, u64::MAX))), _) => write!(f, "{size} >= {least}"),
            (_, Some((size, (least, most))), _) => write!(f, "{least} <= {size} <= {most}"),
            (_, _, Some((size, step))) => write!(f, "{size} a multiple of {step}"),
            _ => f.write_str(&format!("{self:?}").replace("{ value: ", "").trim_end_matches(" }").replace('"', "")),
        }
    }
}

pub fn key(sizes: &[i64]) -> String {
    sizes.iter().map(i64::to_string).collect::<Vec<_>>().join("x")
}
