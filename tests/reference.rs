//! Writes docs/reference.md from the library's declarations, and holds the page against them.

use std::fmt::Write;
use std::{env, fs};

use zyn::{Disk, Zyn};
use zyn_check::Checked;
use zyn_compiler::{Description, Kind, Named};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
const REGENERATE: &str = "ZYN_UPDATE=1 cargo test --test reference";

struct Page<'a> {
    program: Checked<'a>,
    text: String,
    undocumented: Vec<String>,
}

impl Page<'_> {
    fn of(zyn: &Zyn) -> Page<'_> {
        let program = zyn_check::check("empty.zyn".into(), String::new(), &Disk, zyn, &[]);
        let mut page = Page { program, text: String::new(), undocumented: Vec::new() };
        let (mut functions, mut owners) = (Vec::new(), Vec::new());
        for named in page.program.names_in_scope() {
            match named.kind {
                Kind::Variant => {}
                Kind::Function | Kind::Constant => functions.push(named),
                _ => owners.push(named),
            }
        }
        owners.sort_by_key(|owner| (owner.kind != Kind::Module, owner.kind == Kind::Interface));
        let links: Vec<String> = owners
            .iter()
            .map(|it| format!("[{}](#{})", it.name, heading(it).to_lowercase().replace(' ', "-")))
            .collect();
        page.text = format!(
            "# Library reference\n\n\
             Every public item with its [traits](streams.md#traits). The [overview](library.md) groups them by job.\n\
             This page is generated from the declarations by\n`{REGENERATE}`.\n\n\
             [Functions](#functions), {}, [every value](#every-value)\n\n## Functions\n",
            links.join(",\n")
        );
        page.list(&functions);
        owners.iter().for_each(|owner| page.section(owner));
        page.text.push_str("\n## Every value\n");
        let mut shared = page.program.members_of_value(zyn_types::Ty::UNIT);
        shared
            .retain(|it| page.program.documentation(it.target).owner.is_none_or(|it| it.starts_with("impl")));
        page.list(&shared);
        page
    }

    fn section(&mut self, owner: &Named) {
        _ = writeln!(self.text, "\n## {}", heading(owner));
        if owner.kind != Kind::Module {
            let description = self.describe(owner);
            let comment = &description.documentation.comment;
            _ = writeln!(self.text, "\n```\n{}\n```\n\n{comment}", description.code());
        }
        let (types, mut members): (Vec<Named>, Vec<Named>) = (self.program.members(owner.target).into_iter())
            .partition(|member| {
                matches!(member.kind, Kind::Struct | Kind::Enum | Kind::Interface | Kind::Type)
            });
        // The declaration above shows the others.
        members.retain(|member| {
            !matches!(member.kind, Kind::Field | Kind::Variant)
                || !self.program.documentation(member.target).comment.is_empty()
        });
        self.list(&members);
        for inner in types {
            self.section(&Named { name: format!("{}.{}", owner.name, inner.name).into(), ..inner });
        }
    }

    /// A table for each `impl`.
    fn list(&mut self, members: &[Named]) {
        let mut descriptions: Vec<Description> = members.iter().map(|member| self.describe(member)).collect();
        descriptions.sort_by_key(|it| {
            it.documentation.owner.clone().map(|head| (!head.starts_with("impl<"), head.len(), head))
        });
        for group in descriptions.chunk_by(|a, b| a.documentation.owner == b.documentation.owner) {
            let owner = group[0].documentation.owner.as_ref().map(|head| format!("`{head}`"));
            _ = writeln!(
                self.text,
                "\n| {} | Does | Traits |\n|---|---|---|",
                owner.as_deref().unwrap_or("Item")
            );
            for Description { documentation, traits } in group {
                let [signature, comment] = [&documentation.signature, &documentation.comment]
                    .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|"));
                _ = writeln!(
                    self.text,
                    "| `{signature}` | {comment} | {} |",
                    traits.as_deref().unwrap_or("")
                );
            }
        }
    }

    fn describe(&mut self, named: &Named) -> Description {
        let description = Description::of(&mut self.program, named.target, false);
        if description.documentation.comment.is_empty() {
            self.undocumented.push(description.code().replace('\n', ": "));
        }
        description
    }
}

fn heading(owner: &Named) -> String {
    if owner.kind == Kind::Module { format!("Module {}", owner.name) } else { owner.name.to_string() }
}

#[test]
fn the_page_is_current() {
    let zyn = Zyn::new();
    let mut page = Page::of(&zyn);
    assert_eq!(page.program.take_diagnostics(), []);
    if env::var_os("ZYN_UPDATE").is_some() {
        fs::write(PAGE, &page.text).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == page.text, "docs/reference.md is stale: run `{REGENERATE}`");
}

#[test]
fn every_public_item_has_a_doc_comment() {
    assert_eq!(Page::of(&Zyn::new()).undocumented, [""; 0]);
}
