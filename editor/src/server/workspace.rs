//! The files as the editor has them. One that is open hides the one on disk.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use tempfile::TempDir;
use zyn_check::{Files, Library};
use zyn_source::SourceFile;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Buffer {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

pub struct Workspace<'a> {
    pub library: &'a dyn Library,
    disk: &'a dyn Files,
    /// By the name that the checker knows them by.
    pub buffers: BTreeMap<String, Buffer>,
    roots: Vec<PathBuf>,
    /// The library's source has no files, so those that the user goes to are written here.
    library_copies: OnceCell<Option<TempDir>>,
}

/// The path of a file, or else the URI itself, as for a buffer that was never saved.
fn name_of(uri: &str) -> String {
    match uri.strip_prefix("file:") {
        Some(rest) => {
            let path = rest.strip_prefix("//").map_or(rest, |rest| rest.trim_start_matches(|c| c != '/'));
            percent_decode_str(path).decode_utf8_lossy().into_owned()
        }
        None => uri.to_owned(),
    }
}

impl<'a> Workspace<'a> {
    pub fn new(library: &'a dyn Library, disk: &'a dyn Files) -> Workspace<'a> {
        Workspace {
            library,
            disk,
            buffers: BTreeMap::new(),
            roots: Vec::new(),
            library_copies: OnceCell::new(),
        }
    }

    /// From the parameters of `initialize`.
    pub fn set_roots(&mut self, params: &Value) {
        let folders =
            params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = folders.chain([&params["rootUri"]]).filter_map(Value::as_str);
        self.roots = uris.map(|uri| name_of(uri).into()).collect();
    }

    pub fn set(&mut self, uri: Uri, version: i32, text: String) {
        self.buffers.insert(name_of(uri.as_str()), Buffer { uri, version, text });
    }

    pub fn close(&mut self, uri: &Uri) {
        self.buffers.remove(&name_of(uri.as_str()));
    }

    /// Its name and text.
    pub fn document(&self, uri: &Uri) -> Result<(String, String), String> {
        let name = name_of(uri.as_str());
        let text = self.read(&name).map_err(|reason| format!("cannot read `{name}`: {reason}"))?;
        Ok((name, text))
    }

    /// An open file has the URI that the editor gave it, however that is escaped.
    pub fn uri(&self, name: &str) -> Option<Uri> {
        match self.buffers.get(name) {
            Some(buffer) => Some(buffer.uri.clone()),
            None => format!("file://{}", utf8_percent_encode(name, ESCAPED)).parse().ok(),
        }
    }

    pub fn uri_of(&self, file: &SourceFile) -> Option<Uri> {
        if !file.is_library {
            return self.uri(&file.name);
        }
        let folder =
            self.library_copies.get_or_init(|| TempDir::with_prefix("zyn-library-").ok()).as_ref()?;
        let path = folder.path().join(file.name.trim_matches(['<', '>']).replace([':', '/'], "-") + ".zyn");
        fs::write(&path, &*file.text).ok()?;
        self.uri(path.to_str()?)
    }

    pub fn is_library_copy(&self, name: &str) -> bool {
        self.library_copies
            .get()
            .and_then(Option::as_ref)
            .is_some_and(|it| Path::new(name).starts_with(it.path()))
    }

    /// The files that could import this one, itself included. An import leads down, so they are beside it or
    /// in a folder above it, within the workspace.
    pub fn possible_importers(&self, name: &str) -> BTreeSet<String> {
        let folders: Vec<&Path> = (Path::new(name).ancestors().skip(1).enumerate())
            .take_while(|(up, folder)| *up == 0 || self.roots.iter().any(|root| folder.starts_with(root)))
            .map(|(_, folder)| folder)
            .collect();
        let entries = folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let scripts = entries
            .map(|entry| entry.path())
            .filter(|it| it.extension() == Some("zyn".as_ref()) && it.is_file());
        let is_above =
            |open: &&String| Path::new(open).parent().is_some_and(|it| Path::new(name).starts_with(it));
        let open = self.buffers.keys().filter(is_above).cloned();
        scripts.filter_map(|path| path.into_os_string().into_string().ok()).chain(open).collect()
    }
}

impl Files for Workspace<'_> {
    fn read(&self, name: &str) -> io::Result<String> {
        self.buffers.get(name).map_or_else(|| self.disk.read(name), |buffer| Ok(buffer.text.clone()))
    }
}
