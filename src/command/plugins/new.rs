//! `zyn plugin new`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use zyn::{Options, Zyn};

use crate::command::output;
use crate::command::status::{FAILED, REFUSED, Step, error};

const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("template/manifest.txt")),
    ("src/lib.rs", include_str!("template/lib.txt")),
    ("main.zyn", include_str!("template/main.txt")),
    (".gitignore", "/target\n"),
];

pub fn create(zyn: &Zyn, folder: &Path, sdk: Option<PathBuf>) -> Step<u8> {
    let refuse =
        |status, reason: &str| error(status, format_args!("cannot make `{}`: {reason}", folder.display()));
    let name = folder.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
    check_name(zyn, &name).map_err(|reason| refuse(REFUSED, reason))?;
    let sdk = sdk.unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin"));
    let sdk = sdk.canonicalize().ok().filter(|sdk| sdk.join("include/zyn_plugin.h").is_file()).ok_or_else(
        || {
            let help = "give `--sdk` the folder `plugin` of Zyn's source";
            refuse(
                REFUSED,
                &format!("the crate `zyn-plugin` is not in `{}`\n  = help: {help}", sdk.display()),
            )
        },
    )?;
    // A JSON string is also one of TOML.
    let sdk = serde_json::to_string(&sdk).map_err(|reason| refuse(REFUSED, &reason.to_string()))?;
    if folder.symlink_metadata().is_ok() {
        return Err(refuse(REFUSED, "it exists already"));
    }
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder.join("src"))?;
        let fill = |text: &str| text.replace("{{name}}", &name).replace("{{sdk}}", &sdk);
        FILES.iter().try_for_each(|(file, text)| fs::write(folder.join(file), fill(text)))
    };
    write().map_err(|reason| refuse(FAILED, &reason.to_string()))?;
    output::print(&format!(
        "Made the plugin `{name}`. To try it, in `{}`:\n\n    cargo build --release\n    \
         ZYN_PLUGIN_PATH=target/release zyn main.zyn\n",
        folder.display()
    ))
}

fn check_name(zyn: &Zyn, name: &str) -> Result<(), &'static str> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.chars().all(is_plain) {
        return Err("a plugin's name is a small letter, and then small letters, digits, `_` and `-`");
    }
    let is_keyword =
        zyn.compile("<name>".to_owned(), format!("def {name}() {{}}"), Options::default()).0.is_err();
    let is_taken = zyn.registry().find(&format!("module:{name}")).is_some()
        || zyn.registry().plugins().iter().any(|plugin| plugin.name == name)
        || ["main", "zyn_plugin"].contains(&name);
    if is_keyword || is_taken { Err("Zyn already has a use for that name") } else { Ok(()) }
}
