//! What the host knows about a piece of machine code, and how that is stored beside it.
//!
//! The stored form is a run of little-endian 64-bit words, with each list and text after its length.
//! It begins with its own size and the version, which any release can therefore read.

use zyn_bytecode::{FunctionId, Reg};
use zyn_runtime::Failure;

use crate::OpenError;
use crate::abi::VERSION;

/// Places in the code are counted in bytes from its start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The extensions of the instruction set that the code may use, as Rust names them.
    pub extensions: Vec<String>,
    /// Whether the code burns fuel.
    pub is_metered: bool,
    /// One for each function of the module.
    pub functions: Vec<FunctionFrame>,
    /// By rising address.
    pub points: Vec<StopPoint>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionFrame {
    pub start: u32,
    pub frame_bytes: u32,
    /// By rising register: how far below the frame pointer a copy of it lies whenever it owns a reference
    /// at a stop point.
    pub roots: Vec<(Reg, u32)>,
}

/// A call that may never return: one that reports a failure, or one to another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StopPoint {
    pub return_address: u32,
    pub function: FunctionId,
    pub instruction: u32,
    /// `Native` for any call whose callee has taken its arguments.
    pub failure: Failure,
}

impl Description {
    /// `bundle` is the module that the code was made from.
    pub fn encode(&self, bundle: &[u8]) -> Vec<u8> {
        let mut out = Writer(vec![0; 8]);
        out.bytes(VERSION.as_bytes());
        out.bytes(bundle);
        out.list(&self.extensions, |out, name| out.bytes(name.as_bytes()));
        out.word(self.is_metered.into());
        out.list(&self.functions, |out, function| {
            out.pair(function.start, function.frame_bytes);
            out.list(&function.roots, |out, &(reg, depth)| out.pair(reg.0, depth));
        });
        out.list(&self.points, |out, point| {
            out.pair(point.return_address, point.function.0);
            out.pair(point.instruction, point.failure as u32);
        });
        let size = out.0.len() as u64;
        out.0[..8].copy_from_slice(&size.to_le_bytes());
        out.0
    }

    /// Gives the bundle too.
    pub(crate) fn decode(bytes: &[u8]) -> Result<(Description, &[u8]), OpenError> {
        let mut input = Reader(bytes);
        let version = input.word().and_then(|_| input.text()).ok_or(OpenError::Damaged)?;
        if version != VERSION {
            return Err(OpenError::OtherVersion(version));
        }
        Description::read(&mut input).ok_or(OpenError::Damaged)
    }

    fn read<'b>(input: &mut Reader<'b>) -> Option<(Description, &'b [u8])> {
        let bundle = input.bytes()?;
        let extensions = input.list(Reader::text)?;
        let is_metered = input.word()? != 0;
        let functions = input.list(|input| {
            let (start, frame_bytes) = input.pair()?;
            let roots = input.list(|input| input.pair().map(|(reg, depth)| (Reg(reg), depth)))?;
            Some(FunctionFrame { start, frame_bytes, roots })
        })?;
        let points = input.list(|input| {
            let ((return_address, function), (instruction, failure)) = (input.pair()?, input.pair()?);
            let failure = *Failure::ALL.get(failure as usize)?;
            Some(StopPoint { return_address, function: FunctionId(function), instruction, failure })
        })?;
        Some((Description { extensions, is_metered, functions, points }, bundle))
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: u64) {
        self.0.extend(word.to_le_bytes());
    }

    fn pair(&mut self, low: u32, high: u32) {
        self.word(u64::from(high) << 32 | u64::from(low));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u64);
        self.0.extend(bytes);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Writer, &T)) {
        self.word(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }
}

struct Reader<'b>(&'b [u8]);

impl<'b> Reader<'b> {
    fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn pair(&mut self) -> Option<(u32, u32)> {
        self.word().map(|word| (word as u32, (word >> 32) as u32))
    }

    fn bytes(&mut self) -> Option<&'b [u8]> {
        let len = usize::try_from(self.word()?).ok()?;
        self.0.split_off(..len)
    }

    fn text(&mut self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.word()?).map(|_| read(self)).collect()
    }
}

#[test]
fn a_description_survives_storage_and_a_cut_one_is_refused() {
    let point = |failure| StopPoint { return_address: 40, function: FunctionId(1), instruction: 7, failure };
    let description = Description {
        extensions: vec!["avx2".into()],
        is_metered: true,
        functions: vec![FunctionFrame { start: 32, frame_bytes: 48, roots: vec![(Reg(3), 16)] }],
        points: Failure::ALL.map(point).into(),
    };
    let mut bytes = description.encode(b"bundle");
    assert_eq!(Description::decode(&bytes).unwrap(), (description, &b"bundle"[..]));
    assert!(
        (0..bytes.len()).all(|len| matches!(Description::decode(&bytes[..len]), Err(OpenError::Damaged)))
    );
    bytes[16] = b'x';
    assert!(matches!(Description::decode(&bytes), Err(OpenError::OtherVersion(_))));
}
