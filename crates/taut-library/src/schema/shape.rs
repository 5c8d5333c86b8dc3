//! The words in which a schema is stated.

use super::era::{Era, Eras};

/// What a host's reader takes at some place in a catalog.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Anything,
    Flag,
    Integer,
    /// An integer that is not negative.
    Count,
    Number,
    Text,
    OneOf(&'static [&'static str]),
    /// The same, but a later release may have more.
    Known(&'static [&'static str]),
    DataType,
    Processor,
    /// The index of a solution in the same file.
    Reference,
    List(&'static Shape),
    Array(usize, &'static Shape),
    /// A map with keys of any name.
    Values(&'static Shape),
    /// A map with these keys. The hosts pass over any others.
    Record(&'static [Keys]),
    /// A map whose `type` says which keys it has.
    Tagged(Class),
    /// The same for every release but those named, which take the second shape.
    Except(&'static Shape, Eras, &'static Shape),
}

/// A family of maps that are told apart by `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Node,
    Property,
    Problem,
    Task,
    Hardware,
    Gpu,
}

impl Class {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Property => "property",
            Self::Problem => "problem predicate",
            Self::Task => "task predicate",
            Self::Hardware | Self::Gpu => "hardware predicate",
        }
    }
}

/// Keys of one shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys {
    pub names: &'static [&'static str],
    pub shape: Shape,
    pub required: Eras,
    /// The hosts of other releases would pass over such a key, but it shows that the kernels are not for them.
    pub allowed: Eras,
}

pub(super) const fn required(names: &'static [&'static str], shape: Shape) -> Keys {
    Keys { names, shape, required: Eras::ALL, allowed: Eras::ALL }
}

pub(super) const fn optional(names: &'static [&'static str], shape: Shape) -> Keys {
    required(names, shape).only_in(Eras::NONE)
}

impl Keys {
    pub const fn only_in(self, required: Eras) -> Self {
        Self { required, ..self }
    }

    pub const fn absent_before(self, era: Era) -> Self {
        Self { allowed: Eras::since(era), ..self }
    }
}

/// Members of a class that have the same keys.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tags {
    pub class: Class,
    pub names: &'static [&'static str],
    pub keys: &'static [Keys],
    pub known: Eras,
}

pub(super) const fn tags(class: Class, names: &'static [&'static str], keys: &'static [Keys]) -> Tags {
    Tags { class, names, keys, known: Eras::ALL }
}

impl Tags {
    pub const fn known_in(self, known: Eras) -> Self {
        Self { known, ..self }
    }
}

pub(super) const fn value(shape: Shape) -> Keys {
    required(&["value"], shape)
}

/// All that one family of hosts reads.
pub(super) struct Schema {
    pub solution: &'static [Keys],
    /// Beside the common ones.
    pub tags: &'static [Tags],
    pub data_types: &'static [(&'static [&'static str], Eras)],
    /// Each with the releases that know it. Those after 7.2 are taken to know every GPU.
    pub processors: &'static [(&'static [&'static str], Eras)],
    /// Processors that the releases up to 7.2 can read, but never match with a GPU.
    pub unmatched: &'static [&'static str],
    /// Releases of which only the keys that all share are known, so that any `type` must be let through.
    pub uncharted: Eras,
}
