//! Makes an executable by adding a segment to a copy of the runner. The functions get symbols like any
//! others, so profilers, debuggers and `strip` treat the file as if a linker had made it.

use std::mem::offset_of;

use object::build::elf::{Builder, Section, SectionData, SectionId};
use object::elf;
use zyn_native::abi::{ANCHOR_SECTION, Anchor};

use crate::Error;
use crate::image::Image;
use crate::object_file::FUNCTION_ALIGNMENT;

pub fn build(runner: &[u8], image: &Image) -> Result<Vec<u8>, Error> {
    let unusable = |reason: &str| Error::Runner(reason.to_owned());
    let mut file = Builder::read(runner).map_err(|_| unusable("it is not an executable"))?;
    let is_anchor = |section: &&Section| {
        *section.name == *ANCHOR_SECTION.as_bytes()
            && matches!(&section.data, SectionData::Data(bytes) if **bytes == *anchor_bytes(0, 0))
    };
    let anchor = file.sections.iter().find(is_anchor).map(Section::id);
    let anchor = anchor.ok_or_else(|| unusable("it is not the runner of this version of Zyn"))?;
    make_room(&mut file).ok_or_else(|| unusable("it has no spare program header"))?;

    let segment = file.segments.add_load_segment(elf::PF_R | elf::PF_X, file.load_align).id();
    let parts =
        [(".zyn.text", &image.code[..], elf::SHF_EXECINSTR), (".zyn.description", image.description, 0)];
    let [(text, code), (_, description)] = parts.map(|(name, bytes, flags)| {
        let section = file.sections.add();
        section.name = name.into();
        section.sh_type = elf::SHT_PROGBITS;
        section.sh_flags = (elf::SHF_ALLOC | flags).into();
        section.sh_addralign = FUNCTION_ALIGNMENT;
        section.sh_size = bytes.len() as u64;
        section.data = SectionData::Data(bytes.into());
        file.segments.get_mut(segment).append_section(section);
        (section.id(), section.sh_addr)
    });
    let anchor = file.sections.get_mut(anchor);
    anchor.data = SectionData::Data(anchor_bytes(code - anchor.sh_addr, description - anchor.sh_addr).into());
    add_symbols(&mut file, image, text, code);

    let mut bytes = Vec::new();
    file.write(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

fn anchor_bytes(to_code: u64, to_description: u64) -> Vec<u8> {
    let mut bytes = vec![0; size_of::<Anchor>()];
    let mut put = |offset, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
    put(offset_of!(Anchor, to_code), &to_code.to_le_bytes());
    put(offset_of!(Anchor, to_description), &to_description.to_le_bytes());
    put(offset_of!(Anchor, version), &Anchor::EMPTY.version);
    bytes
}

/// The program headers cannot grow, so the new segment takes the place of the notes. They must go anyway:
/// with the runner's build ID, `perf` would take every program for the same one. Debug information goes too.
fn make_room(file: &mut Builder) -> Option<()> {
    for section in &mut file.sections {
        section.delete = *section.name == *b".note.gnu.build-id"
            || (!section.is_alloc() && section.name.starts_with(b".debug"));
    }
    let notes = file.segments.iter_mut().filter(|segment| segment.p_type == elf::PT_NOTE);
    notes.map(|segment| segment.delete = true).reduce(|(), ()| ())
}

/// Of the runner's own symbols only the functions stay. One that was stripped gets a new table.
fn add_symbols(file: &mut Builder, image: &Image, text: SectionId, address: u64) {
    if !file.sections.iter().any(|section| section.sh_type == elf::SHT_SYMTAB) {
        let tables = [
            (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
            (".strtab", elf::SHT_STRTAB, SectionData::String),
        ];
        for (name, kind, data) in tables {
            let section = file.sections.add();
            (section.name, section.sh_type, section.sh_addralign, section.data) =
                (name.into(), kind, 8, data);
        }
    }
    for symbol in &mut file.symbols {
        symbol.delete = symbol.st_type() != elf::STT_FUNC;
    }
    for function in &image.symbols {
        let symbol = file.symbols.add();
        symbol.name = function.name.clone().into_bytes().into();
        symbol.section = Some(text);
        symbol.set_st_info(elf::STB_LOCAL, elf::STT_FUNC);
        symbol.st_value = address + function.start;
        symbol.st_size = function.size;
    }
}
