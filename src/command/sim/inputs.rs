//! What the command line puts into the world: links, the contents of memory, and readings.

use std::path::PathBuf;

use zyn_bytecode::printable;
use zyn_sim::{BlockKind, Value, World};

use crate::command::input::unreadable;
use crate::command::status::{REFUSED, Step, error};

pub fn kind_by_name(link: &str) -> BlockKind {
    BlockKind::of_link(link).unwrap_or(BlockKind::Other)
}

pub fn parse_link(text: &str) -> Result<(String, BlockKind), String> {
    let (name, kind) = text.split_once('=').map_or((text, None), |(name, kind)| (name, Some(kind)));
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return Err("expected the name of a block, such as `cell1`".into());
    }
    let kind = match kind.map(str::to_lowercase).as_deref() {
        None => kind_by_name(name),
        Some("cell") => BlockKind::CELL,
        Some("bank") => BlockKind::BANK,
        Some("message") => BlockKind::Message,
        Some(_) => return Err("the kind is `cell`, `bank` or `message`".into()),
    };
    Ok((name.to_owned(), kind))
}

pub fn link(world: &mut World, name: &str, kind: BlockKind) -> Step<()> {
    let index = world.link(name, kind);
    if world.blocks()[index].kind != kind {
        return Err(error(REFUSED, format_args!("`{name}` is linked as two kinds of block")));
    }
    Ok(())
}

/// Unlike the game, this reads `1.5e3`.
fn decimal(text: &str) -> Option<Value> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Number)
}

#[derive(Clone)]
pub struct Fill {
    block: String,
    pub file: PathBuf,
}

impl Fill {
    pub fn parse(text: &str) -> Result<Fill, String> {
        let (block, file) =
            text.split_once('=').ok_or("expected a block and a file, as in `bank2=numbers.txt`")?;
        Ok(Fill { block: block.to_owned(), file: file.into() })
    }

    pub fn load(&self, world: &mut World) -> Step<()> {
        let Fill { block, file } = self;
        if let Some(kind) = BlockKind::of_link(block) {
            world.link(block, kind);
        }
        let slots = world.memory_mut(block);
        let size = slots.len();
        if size == 0 {
            return Err(error(REFUSED, format_args!("cannot fill `{block}`: it is not a cell or a bank")));
        }
        let text = zyn::read_source(file).map_err(|reason| unreadable(file, &reason))?;
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Err(error(
                REFUSED,
                format_args!("cannot fill `{block}`: `{}` has no numbers", file.display()),
            ));
        }
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
        for (slot, (number, line)) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()).enumerate() {
            let refuse =
                |reason: String| error(REFUSED, format_args!("{}:{number}: {reason}", file.display()));
            let shown = || printable(&line.chars().take(40).collect::<String>()).to_string();
            let value =
                decimal(line).ok_or_else(|| refuse(format!("expected one number, found `{}`", shown())))?;
            *slots.get_mut(slot).ok_or_else(|| refuse(format!("`{block}` holds only {size} numbers")))? =
                value;
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Sensor {
    pub block: String,
    pub property: String,
    pub readings: Vec<Value>,
}

impl Sensor {
    pub fn parse(text: &str) -> Result<Sensor, String> {
        let usage = "expected a block, a property and readings, as in `vault1.@copper=10,20,30`";
        let (subject, readings) = text.split_once('=').ok_or(usage)?;
        let (block, property) = subject.trim().split_once(['.', ':']).ok_or(usage)?;
        let reading = |token: &str| {
            (decimal(token).or_else(|| Value::of_token(token))).ok_or(format!(
                "`{token}` is not a number, `true`, `false`, `null` or a name such as `@copper`"
            ))
        };
        let readings = readings.split(',').map(str::trim).map(reading).collect::<Result<_, _>>()?;
        Ok(Sensor {
            block: block.to_owned(),
            property: property.trim_start_matches('@').to_owned(),
            readings,
        })
    }
}
