//! The `.zbc` file: a header, then numbered sections. `docs/bytecode.md` describes the format.
//!
//! A released bundle must open in every later release, so no number here or in `layouts` is ever
//! changed or reused. The format grows by new numbers, which an older release reports as newer.
//!
//! Decoding copies all that it keeps and trusts nothing; [`verify`](crate::verify) checks the meaning.

mod error;
mod layouts;
mod wire;

use std::fs::File;
use std::io;

pub use error::DecodeError;
use memmap2::Mmap;
pub(crate) use wire::{Decoded, Reader, Wire};

use crate::{FunctionId, Memory, Module};

/// How every bundle starts. No UTF-8 text does, and a transfer that changes line ends damages it.
pub const MAGIC: [u8; 8] = *b"\x89ZBC\r\n\x1a\n";

/// The version that is written, and the newest that is read.
pub const FORMAT_VERSION: u32 = 1;

/// The magic, the version, and the checksum and length of the rest.
const HEADER_BYTES: usize = 24;

/// A section with this number or a higher one only adds to a program, and is skipped if it is unknown.
const FIRST_OPTIONAL_SECTION: u32 = 64;

/// By their numbers.
const STRATEGIES: [Memory; 3] = [Memory::Drop, Memory::Gc, Memory::Owned];

const START_SECTION: u32 = 1;

const PLACEMENT_SECTION: u32 = 64;

/// Gives each table of a [`Module`] its section. An empty table has none.
macro_rules! table_sections {
    ($($table:ident = $number:literal,)*) => {
        fn write_tables(module: &Module, out: &mut Vec<u8>) {
            let Module { $($table,)* memory: _, entry: _, cleanup: _, placement: _ } = module;
            $(if !$table.is_empty() {
                write_section($number, $table, out);
            })*
        }

        fn read_table(number: u32, module: &mut Module, section: &mut Reader) -> Decoded<()> {
            match number {
                $($number => module.$table = section.read()?,)*
                _ => return Err(DecodeError::unknown("section", number)),
            }
            Ok(())
        }

        pub(crate) fn without_tables(memory: Memory, entry: FunctionId, cleanup: Option<FunctionId>) -> Module {
            Module { $($table: Vec::new(),)* memory, entry, cleanup, placement: Default::default() }
        }
    };
}

table_sections! {
    types = 2,
    selectors = 3,
    imports = 4,
    globals = 5,
    constants = 6,
    functions = 7,
    texts = 8,
    sites = 9,
    exports = 16,
}

/// The bundle of a module, which need not be a valid one. Equal modules give equal bytes.
pub fn encode(module: &Module) -> Vec<u8> {
    let mut body = Vec::new();
    write_section(START_SECTION, &(module.memory as u32, (module.entry, module.cleanup)), &mut body);
    write_tables(module, &mut body);
    if !module.placement.is_empty() {
        write_section(PLACEMENT_SECTION, &module.placement, &mut body);
    }
    let (checksum, length) = (crc32fast::hash(&body), body.len() as u64);
    [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &length.to_le_bytes(), &body]
        .concat()
}

/// The module in a bundle, yet to be verified.
pub fn decode(bundle: &[u8]) -> Result<Module, DecodeError> {
    let mut body = Reader::new(checked_body(bundle)?);
    let (mut last, mut start) = read_section(&mut body)?;
    if last != START_SECTION {
        return Err(DecodeError::Damaged("its first section is missing"));
    }
    let strategy: u32 = start.read()?;
    let memory =
        STRATEGIES.get(strategy as usize).ok_or(DecodeError::unknown("memory strategy", strategy))?;
    let mut module = without_tables(*memory, start.read()?, start.read()?);
    start.finish()?;

    while !body.is_empty() {
        let (number, mut section) = read_section(&mut body)?;
        if number <= std::mem::replace(&mut last, number) {
            return Err(DecodeError::Damaged("its sections are out of order"));
        }
        if number < FIRST_OPTIONAL_SECTION {
            read_table(number, &mut module, &mut section)?;
            section.finish()?;
        } else if number == PLACEMENT_SECTION {
            module.placement = section.read()?;
            section.finish()?;
        }
    }
    Ok(module)
}

/// Maps a file and decodes it. The mapping is gone before anything is verified.
#[expect(unsafe_code)]
pub fn decode_file(file: &File) -> io::Result<Result<Module, DecodeError>> {
    // SAFETY: Zyn replaces a bundle by renaming, and never writes into one. Should another program do
    // so meanwhile, no check is bypassed: `Reader` copies each value out before it looks at it.
    let mapping = unsafe { Mmap::map(file) }?;
    Ok(decode(&mapping))
}

fn checked_body(bundle: &[u8]) -> Decoded<&[u8]> {
    let found = bundle.len() as u64;
    if !MAGIC.starts_with(&bundle[..bundle.len().min(MAGIC.len())]) {
        return Err(DecodeError::NotABundle);
    }
    let Some((header, body)) = bundle.split_first_chunk::<HEADER_BYTES>() else {
        return Err(DecodeError::Truncated { found, expected: None });
    };
    let mut header = Reader::new(&header[MAGIC.len()..]);
    match u32::from_le_bytes(header.fixed()?) {
        0 => return Err(DecodeError::Damaged("its format version is 0")),
        1..=FORMAT_VERSION => {}
        version => return Err(DecodeError::NewerVersion(version)),
    }
    let is_intact = u32::from_le_bytes(header.fixed()?) == crc32fast::hash(body);
    let expected = u64::from_le_bytes(header.fixed()?).saturating_add(HEADER_BYTES as u64);
    match (is_intact, found == expected) {
        (true, true) => Ok(body),
        (false, true) => Err(DecodeError::Damaged("its checksum does not match")),
        (false, _) if found < expected => Err(DecodeError::Truncated { found, expected: Some(expected) }),
        (_, false) => Err(DecodeError::Damaged("its length is not the one in its header")),
    }
}

fn write_section(number: u32, content: &impl Wire, out: &mut Vec<u8>) {
    let mut bytes = Vec::new();
    content.write(&mut bytes);
    number.write(out);
    wire::write_bytes(&bytes, out);
}

fn read_section<'a>(body: &mut Reader<'a>) -> Decoded<(u32, Reader<'a>)> {
    Ok((body.read()?, Reader::new(body.bytes()?)))
}
