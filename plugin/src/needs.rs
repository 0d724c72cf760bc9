//! What a saved program asks of its plugins. Each demand is kept as an import that nothing calls, so it goes
//! wherever the module does.

use zyn_bytecode::{Import, Module, printable};

use crate::{LinkError, Registry};

const PLUGIN: [&str; 2] = ["plugin:", "isolated-plugin:"];
/// Followed by a symbol, a space and its types. Slots alone cannot tell an `i64` from a `bool`.
const TYPES: &str = "types:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need<'m> {
    pub plugin: &'m str,
    pub is_isolated: bool,
}

impl Need<'_> {
    pub fn of(import: &Import) -> Option<Need<'_>> {
        [false, true].into_iter().find_map(|is_isolated| {
            let plugin = import.symbol.strip_prefix(PLUGIN[usize::from(is_isolated)])?;
            Some(Need { plugin, is_isolated })
        })
    }

    /// Records it in a module, if that imports anything of the plugin. Isolation is never taken back.
    pub fn note(self, registry: &Registry, module: &mut Module) {
        let provided = module.imports.iter().filter_map(|import| registry.provider(&import.symbol));
        let used = provided.filter(|&(_, plugin)| plugin == self.plugin);
        let mut demands: Vec<String> = used
            .map(|(export, _)| format!("{TYPES}{} {}", export.symbol(), export.describe().types()))
            .collect();
        let own = [PLUGIN[usize::from(self.is_isolated)], self.plugin].concat();
        match module.imports.iter_mut().find(|it| Need::of(it).is_some_and(|need| need.plugin == self.plugin))
        {
            Some(noted) if self.is_isolated => noted.symbol = own,
            None if !demands.is_empty() => demands.insert(0, own),
            _ => {}
        }
        for symbol in demands {
            if module.imports.iter().all(|import| import.symbol != symbol) {
                module.imports.push(Import { symbol, signature: Default::default() });
            }
        }
    }
}

/// Tells whether the import is a demand, and fails if it is one that the registry does not meet.
pub(crate) fn check(registry: &Registry, import: &Import) -> Result<bool, LinkError> {
    let Some((symbol, types)) = import.symbol.strip_prefix(TYPES).and_then(|rest| rest.split_once(' '))
    else {
        return Ok(Need::of(import).is_some());
    };
    let symbol = symbol.to_owned();
    let Some((export, plugin)) = registry.provider(&symbol) else {
        return Err(LinkError::Missing { symbol });
    };
    match export.describe().types() {
        exported if exported == types => Ok(true),
        exported => {
            Err(LinkError::Mismatch { symbol, plugin, imported: printable(types).to_string(), exported })
        }
    }
}
