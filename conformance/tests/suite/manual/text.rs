//! What the pages say, against one another and against the program.

use pulldown_cmark::{Event, Tag, TagEnd};
use taut_conformance::{in_repository, output_of, taut, tensile_create_library};
use taut_isa::Target;

use super::Page;

/// The names by which GitHub links to the headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => {
                let kept =
                    words.replace(' ', "-").replace(|one: char| !one.is_alphanumeric() && !"-_".contains(one), "");
                anchors.push(kept.to_lowercase());
            }
            _ => {}
        }
    }
    anchors
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '-')
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for event in page.events() {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let is_found =
                || path.exists() && (anchor.is_empty() || anchors(&Page::at(&path)).iter().any(|one| one == anchor));
            if !file.starts_with("https:") && !is_found() {
                broken.push(format!("{dest_url} in {}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_command_and_option_is_in_it() {
    let (overview, list) = (output_of(taut().arg("--help")), Page::at(&in_repository("docs/commands.md")).text);
    let rows = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        rows.filter_map(|row| row.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"build"), "{overview}");
    let mut help = output_of(tensile_create_library().arg("--help"));
    for command in commands {
        assert!(list.contains(&format!("`taut {command}`")), "{command}");
        help += &output_of(taut().args([command, "--help"]));
    }
    let manual: String = Page::all().into_iter().map(|page| page.text).collect();
    let is_absent = |word: &&str| word.starts_with("--") && !words(&manual).any(|known| known == *word);
    assert_eq!(Vec::from_iter(words(&help).filter(is_absent)), [""; 0]);
}

#[test]
fn every_target_is_in_it() {
    let page = Page::at(&in_repository("docs/targets.md"));
    let table = page.text.split("\n\n").find(|part| part.starts_with("| Family")).unwrap();
    let mut listed: Vec<_> = words(table).filter(|word| word.starts_with("gfx")).collect();
    let mut served: Vec<_> = Target::all().iter().map(|target| target.name).collect();
    listed.sort();
    served.sort();
    assert_eq!(listed, served);
}
