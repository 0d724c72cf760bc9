//! What machine code and its host agree on.
//!
//! The pinned register points at a table of words: first the [`Word`]s, then the [`Helper`]s, then the
//! parts that a [`Table`] places. The code refers to nothing else outside itself.

use zyn_bytecode::{ConstantId, ImportId, Module, SelectorId, Signature};

/// Code runs only with a host that has the same text. The number goes up with any change to this module,
/// to the description, or to the runtime's layouts.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+native.3");

/// Whether machine code can be made and run on this platform.
pub const SUPPORTED: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

/// The start of the code, in an object or a library.
pub const CODE_SYMBOL: &str = "zyn_code";
/// The encoded [`Description`](crate::Description), in an object or a library.
pub const DESCRIPTION_SYMBOL: &str = "zyn_description";

/// The section of the runner that holds its [`Anchor`].
pub const ANCHOR_SECTION: &str = ".zyn_anchor";

/// How an executable finds its program. `zyn build` fills in the distances, which start at the anchor.
#[repr(C)]
pub struct Anchor {
    pub to_code: i64,
    pub to_description: i64,
    pub version: [u8; 48],
}

impl Anchor {
    pub const EMPTY: Anchor = {
        let mut version = [0; _];
        version.split_at_mut(VERSION.len()).0.copy_from_slice(VERSION.as_bytes());
        Anchor { to_code: 0, to_description: 0, version }
    };
}

/// Arguments and results past these counts travel in the table's transfer area.
pub const DIRECT_ARGUMENTS: usize = 12;
pub const DIRECT_RESULTS: usize = 6;

#[derive(Clone, Copy)]
pub enum Word {
    /// A function that makes calls stops if its frame reaches below this address.
    StackLimit,
    Context,
    /// See [`Heap::free_lists`](zyn_runtime::Heap::free_lists).
    FreeLists,
    /// For [`Helper::NewListed`]: the engine, and the function and the instruction that ask, a half each.
    Engine,
    Allocation,
    /// The address of the first global.
    Globals,
    /// A sequence without elements, which stands in for null where a length is read ahead of its use.
    EmptySequence,
    /// The result of a helper that was called with every register preserved.
    HelperResult,
    /// Metered code burns its fuel here, and not in the context.
    Tank,
    /// `fn(value, object, frame) -> !`, which ends the run. The first two are those of a
    /// [`Failure`](zyn_runtime::Failure), and `frame` is that of a function called by the failing one.
    Leave,
    /// Where `Leave` finds the host's registers, and where it puts its arguments.
    HostStack,
    FailedValue,
    FailedObject,
    FailedFrame,
}

impl Word {
    const COUNT: usize = Word::FailedFrame as usize + 1;

    /// In bytes.
    pub const fn offset(self) -> i32 {
        self as i32 * 8
    }
}

/// A function of the runtime, `extern "C" fn(context, a, b) -> u64`. Those that allocate give 0 if they cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    /// Adds a count to `a`.
    Retain,
    /// Gives up a count of `a`.
    Release,
    /// Frees `a`, which has one count.
    Destroy,
    /// Gives `a` made unique.
    Unshare,
    /// Gives an object of type `a`, with its fields unwritten.
    NewObject,
    /// The same for a type that a collector looks after. `a` is the engine and `b` the frame, whose roots are stored.
    NewListed,
    /// The write barrier's slow path, for `a`.
    NoteWrite,
    /// `Retain` when statistics are kept.
    TallyRetain,
    /// Gives a sequence of type `a` with room for `b` elements.
    NewArray,
    /// Makes room in `a` for another element.
    Grow,
    /// Releases the elements of `a` from `b` on.
    Truncate,
    /// Takes and gives the bits of floats.
    Remainder,
    /// Takes a tank that is below zero, and gives it refilled, or as it was if the program has to stop.
    Refuel,
}

impl Helper {
    pub const ALL: [Helper; 13] = [
        Helper::Retain,
        Helper::Release,
        Helper::Destroy,
        Helper::Unshare,
        Helper::NewObject,
        Helper::NewListed,
        Helper::NoteWrite,
        Helper::TallyRetain,
        Helper::NewArray,
        Helper::Grow,
        Helper::Truncate,
        Helper::Remainder,
        Helper::Refuel,
    ];

    /// In bytes.
    pub const fn offset(self) -> i32 {
        (Word::COUNT as i32 + self as i32) * 8
    }
}

/// Where the parts of the table that depend on the module lie. Its methods give offsets in bytes.
#[derive(Clone, Copy)]
pub struct Table {
    imports: usize,
    constants: usize,
    methods: usize,
    types: usize,
    words: usize,
}

impl Table {
    const TRANSFER: usize = Word::COUNT + Helper::ALL.len();

    /// `None` if an offset would not fit.
    pub fn new(module: &Module) -> Option<Table> {
        let signatures = (module.functions.iter().map(|function| &function.signature))
            .chain(module.imports.iter().map(|import| &import.signature))
            .chain(module.selectors.iter().map(|selector| &selector.signature));
        let passed = |signature: &Signature| (signature.params.len() + 1).max(signature.results.len());
        let imports = Table::TRANSFER + signatures.map(passed).max().unwrap_or(0);
        let constants = imports + 2 * module.imports.len();
        let methods = constants + module.constants.len();
        let types = module.types.len();
        let words = methods + module.selectors.len() * types;
        (words <= i32::MAX as usize / 8).then_some(Table { imports, constants, methods, types, words })
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// The slots of a call to an import, and what a call between functions does not pass directly.
    pub fn transfer(&self, position: usize) -> i32 {
        bytes(Table::TRANSFER + position)
    }

    /// The import's function. The next word is the address of the import itself.
    pub fn import(&self, import: ImportId) -> i32 {
        bytes(self.imports + 2 * import.index())
    }

    pub fn constant(&self, constant: ConstantId) -> i32 {
        bytes(self.constants + constant.index())
    }

    /// A word for each type: the address of its method, or zero.
    pub fn methods(&self, selector: SelectorId) -> i32 {
        bytes(self.methods + selector.index() * self.types)
    }
}

fn bytes(words: usize) -> i32 {
    words as i32 * 8
}
