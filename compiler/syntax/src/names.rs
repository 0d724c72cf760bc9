//! Interned names. One [`Names`] serves every file of a program, so names compare as integers.

use std::rc::Rc;

use hashbrown::HashMap;

/// The text of a name, as a handle into [`Names`]. Handles are dense, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    /// Stands where the source lacks a name. The parser has reported it.
    pub const MISSING: Symbol = Symbol(0);
    pub const SELF_VALUE: Symbol = Symbol(1);
    pub const SELF_TYPE: Symbol = Symbol(2);
    pub const UNDERSCORE: Symbol = Symbol(3);

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Names {
    texts: Vec<Rc<str>>,
    symbols: HashMap<Rc<str>, Symbol>,
}

impl Default for Names {
    fn default() -> Names {
        let mut names = Names { texts: Vec::with_capacity(100), symbols: HashMap::with_capacity(100) };
        for text in ["", "self", "Self", "_"] {
            names.intern(text);
        }
        names
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(symbol) = self.find(text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        let text: Rc<str> = text.into();
        self.texts.push(text.clone());
        self.symbols.insert(text, symbol);
        symbol
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }

    pub fn text(&self, symbol: Symbol) -> &Rc<str> {
        &self.texts[symbol.index()]
    }
}
