//! Links an object by itself. Its only relocations are calls between its own functions, so the code that
//! comes out runs at any address.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::Error;

/// A function, placed from the start of the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub start: u64,
    pub size: u64,
}

pub struct Image<'o> {
    pub code: Vec<u8>,
    pub description: &'o [u8],
    pub symbols: Vec<Symbol>,
}

impl<'o> Image<'o> {
    pub fn link(object: &'o [u8]) -> Result<Image<'o>, Error> {
        Image::try_link(object).ok_or_else(|| Error::internal("the object cannot be linked"))
    }

    fn try_link(object: &'o [u8]) -> Option<Image<'o>> {
        let object = ElfFile64::<Endianness>::parse(object).ok()?;
        let text = object.section_by_name(".text")?;
        let mut code = text.data().ok()?.to_vec();
        for (offset, call) in text.relocations() {
            let RelocationTarget::Symbol(callee) = call.target() else { return None };
            let distance =
                object.symbol_by_index(callee).ok()?.address() as i64 + call.addend() - offset as i64;
            *code.get_mut(offset as usize..)?.first_chunk_mut()? =
                i32::try_from(distance).ok()?.to_le_bytes();
        }
        let functions = object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let symbols = functions.map(|symbol| {
            Some(Symbol {
                name: symbol.name().ok()?.to_owned(),
                start: symbol.address(),
                size: symbol.size(),
            })
        });
        let description = object.section_by_name(".rodata")?.data().ok()?;
        Some(Image { code, description, symbols: symbols.collect::<Option<_>>()? })
    }
}
