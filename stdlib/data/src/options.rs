//! What a script says about a file. Options come as pairs of a name and a value; a list repeats its name.

use std::path::Path;

use zyn_plugin::{Array, Stop};

use crate::column::{ColumnType, quoted};
use crate::names::normalized;

/// The path of standard input and output.
pub const STANDARD: &str = "-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    JsonLines,
    /// Aligned for people to read.
    Table,
}

impl Format {
    fn named(name: &str) -> Option<Format> {
        match name.to_ascii_lowercase().as_str() {
            "csv" => Some(Format::Csv),
            "tsv" => Some(Format::Tsv),
            "jsonl" | "ndjson" => Some(Format::JsonLines),
            _ => None,
        }
    }

    pub fn of_path(path: &str) -> Option<Format> {
        let path = Path::new(path);
        let inner = if is_gzip(path) { Path::new(path.file_stem()?) } else { path };
        Format::named(inner.extension()?.to_str()?)
    }
}

pub fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

#[derive(Clone, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub separator: Option<u8>,
    pub header_line: Option<u64>,
    pub names: Vec<String>,
    pub types: Vec<(String, ColumnType)>,
    pub missing: Vec<String>,
    pub decimal: Option<u8>,
    pub date_format: Option<String>,
    pub ignores_quotes: bool,
    pub is_lossy: bool,
    pub follows: bool,
    pub guards_formulas: bool,
    /// The row type came from a sample of the file, and not from the script's author.
    pub is_inferred: bool,
    /// Rows of that type are printed, compared or stored, so a key that it lacks would be missed.
    pub is_taken_whole: bool,
}

pub fn pairs(words: &Array<String>) -> Result<Vec<(String, String)>, Stop> {
    let word = |at| words.str_at(at, 0).map(str::to_owned);
    (0..words.len()).step_by(2).map(|at| Ok((word(at)?, word(at + 1)?))).collect()
}

impl Options {
    pub fn read(words: &Array<String>) -> Result<Options, Stop> {
        Options::parse(&pairs(words)?).map_err(Stop::panic)
    }

    pub fn parse(pairs: &[(String, String)]) -> Result<Options, String> {
        let mut options = Options::default();
        let mut pairs = pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        while let Some((name, value)) = pairs.next() {
            let wrong = |wanted: &str| format!("the option `{name}` must be {wanted}, not {}", quoted(value));
            match (name, value.as_bytes()) {
                ("format" | "separator" | "decimal" | "date_format", []) | ("header_line", b"0") => {}
                ("format", b"table") => options.format = Some(Format::Table),
                ("format", _) => {
                    let format = Format::named(value).ok_or_else(|| wrong(r#""csv", "tsv" or "jsonl""#))?;
                    options.format = Some(format);
                }
                ("separator", &[byte]) if !b"\"\r\n".contains(&byte) => options.separator = Some(byte),
                ("separator", _) => return Err(wrong("one ASCII character, and no quote or line end")),
                ("decimal", &[mark @ (b'.' | b',')]) => options.decimal = Some(mark),
                ("decimal", _) => return Err(wrong(r#""." or ",""#)),
                ("header_line", _) => {
                    options.header_line = Some(value.parse().map_err(|_| wrong("a line's number"))?)
                }
                ("date_format", _) => options.date_format = Some(value.to_owned()),
                ("names", _) => options.names.push(value.to_owned()),
                ("missing", _) => options.missing.push(value.trim().to_owned()),
                ("types", _) => {
                    let ty = ColumnType::named(pairs.next().map_or("", |(_, ty)| ty))?;
                    options.types.push((normalized(value), ty));
                }
                ("quotes", _) => options.ignores_quotes = value != "true",
                ("lossy", _) => options.is_lossy = value == "true",
                ("follow", _) => options.follows = value == "true",
                ("guard_formulas", _) => options.guards_formulas = value == "true",
                ("whole", _) => options.is_taken_whole = value == "true",
                ("inferred", _) => options.is_inferred = value == "true",
                _ => return Err(format!("the option {} needs a newer Zyn", quoted(name))),
            }
        }
        Ok(options)
    }
}
