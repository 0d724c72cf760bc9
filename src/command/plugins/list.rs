//! `zyn plugin list`. It opens libraries, but runs no `on_load` of theirs.

use std::fmt::Write;
use std::path::Path;

use zyn::Zyn;
use zyn_loader::{Library, Mode, PATH_VARIABLE};
use zyn_plugin::{Description, Export};

use super::{Plugins, refused};
use crate::command::output;
use crate::command::status::{REFUSED, Step, error};

struct Row {
    name: &'static str,
    version: &'static str,
    origin: String,
    required: Vec<&'static str>,
    exports: Vec<&'static Export>,
}

pub fn list(zyn: &Zyn, chosen: Option<&Path>, given: &Plugins) -> Step<u8> {
    let open = |path: &Path| {
        let library =
            Library::open(path, Mode { is_isolated: given.isolate, is_copied: false }).map_err(refused)?;
        Ok(Row {
            name: library.added().name,
            version: library.version(),
            origin: path.display().to_string(),
            required: library.required().iter().map(String::as_str).collect(),
            exports: library.added().exports.iter().collect(),
        })
    };
    let built_in = zyn.registry().plugins().iter().map(|plugin| Row {
        name: plugin.name,
        version: plugin.version,
        origin: "built in".to_owned(),
        required: plugin.requires.to_vec(),
        exports: zyn.registry().exports().filter(|it| it.1.name == plugin.name).map(|it| it.0).collect(),
    });
    let mut rows: Vec<Step<Row>> =
        built_in.map(Ok).chain(given.plugin.iter().map(|path| open(path))).collect();
    let Some(chosen) = chosen else {
        rows.extend(zyn_loader::installed().iter().map(|path| open(path)));
        output::print(&table(&Vec::from_iter(rows.iter().flatten())))?;
        return rows.into_iter().try_for_each(|row| row.map(drop)).map(|()| 0);
    };
    let name = chosen.to_string_lossy();
    let row = match rows.into_iter().flatten().find(|row| row.name == name) {
        Some(row) => row,
        None if name.contains(['/', '.']) => open(chosen)?,
        None => open(&zyn_loader::locate(&name, &[]).ok_or_else(|| {
            error(REFUSED, format_args!("no plugin `{name}` is built in or in `{PATH_VARIABLE}`"))
        })?)?,
    };
    output::print(&details(&row))
}

fn table(rows: &[&Row]) -> String {
    let width = |cell: fn(&Row) -> &str| rows.iter().map(|row| cell(row).chars().count()).max().unwrap_or(0);
    let (names, versions) = (width(|row| row.name), width(|row| row.version));
    rows.iter()
        .map(|row| format!("{:names$}  {:versions$}  {}\n", row.name, row.version, row.origin))
        .collect()
}

fn details(row: &Row) -> String {
    let mut text = table(&[row]);
    row.required.iter().for_each(|requirement| _ = writeln!(text, "requires {requirement}"));
    for export in &row.exports {
        let description @ Description { is_public: true, .. } = export.describe() else { continue };
        let (owner, name) = export.names();
        let (dot, pure) =
            (if owner.is_empty() { "" } else { "." }, if description.is_pure { ", pure" } else { "" });
        _ = writeln!(text, "\n{owner}{dot}{name}{}{pure}", description.signature());
        description.doc.lines().for_each(|line| _ = writeln!(text, "    {line}"));
    }
    text
}
