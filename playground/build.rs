//! Turns the README and the manual into one piece of HTML, so that the page has them wherever it is sent.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=../docs\ncargo::rerun-if-changed=../README.md");
    let mut pages = Vec::new();
    for entry in std::fs::read_dir("../docs")? {
        pages.extend(
            Some(entry?.path()).filter(|path| path.extension().is_some_and(|own| own == "md")),
        );
    }
    pages.sort();
    pages.insert(0, "../README.md".into());
    let mut manual = String::new();
    for page in &pages {
        manual += &format!("<section data-page=\"{}\" hidden>", stem(page));
        html::push_html(&mut manual, events(&std::fs::read_to_string(page)?, page, &pages));
        manual += "</section>";
    }
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    std::fs::write(folder.join("manual.html"), manual)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A link becomes `#PAGE/HEADING`, or plain text if it leads to another file. Pictures are left out.
fn events<'a>(text: &'a str, page: &Path, pages: &[PathBuf]) -> impl Iterator<Item = Event<'a>> {
    let (mut is_link_kept, mut is_in_picture) = (false, false);
    Parser::new_ext(text, Options::ENABLE_TABLES).filter_map(move |mut event| {
        match &mut event {
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("http") => {
                is_link_kept = true
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let (file, heading) = dest_url.split_once('#').unwrap_or((dest_url, ""));
                let target = stem(if file.is_empty() { page } else { Path::new(file) });
                is_link_kept = pages.iter().any(|page| stem(page) == target);
                *dest_url = format!("#{target}/{heading}").into();
                is_link_kept.then_some(())?;
            }
            Event::End(TagEnd::Link) => is_link_kept.then_some(())?,
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => {
                is_in_picture = !is_in_picture;
                return None;
            }
            Event::Html(_) | Event::InlineHtml(_) => return None,
            _ => {}
        }
        (!is_in_picture).then_some(event)
    })
}
