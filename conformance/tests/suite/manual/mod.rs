//! The manual is true: its commands run, its links lead somewhere, and it leaves out no option or target.

mod architecture;
mod commands;
mod installs;
mod text;
mod wine;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TextMergeStream};
use taut_conformance::in_repository;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn at(path: &Path) -> Self {
        Self { path: path.into(), text: fs::read_to_string(path).unwrap() }
    }

    fn all() -> Vec<Self> {
        let docs = in_repository("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
        docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
            .chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(in_repository))
            .map(|path| Self::at(&path))
            .collect()
    }

    fn events(&self) -> Vec<Event<'_>> {
        TextMergeStream::new(Parser::new_ext(&self.text, Options::ENABLE_TABLES)).collect()
    }

    /// The fenced blocks that open with this, such as `sh`.
    fn blocks(&self, opening: &str) -> Vec<String> {
        let block = |pair: &[Event]| match pair {
            [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))), Event::Text(text)] if &**words == opening => {
                Some(text.to_string())
            }
            _ => None,
        };
        self.events().windows(2).filter_map(block).collect()
    }
}
