//! Why bytes could not be read as a bundle.

use std::fmt;

use super::FORMAT_VERSION;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// It does not start with [`MAGIC`](super::MAGIC).
    NotABundle,
    /// Sizes in bytes. The expected one is unknown if even the header is cut short.
    Truncated {
        found: u64,
        expected: Option<u64>,
    },
    Damaged(&'static str),
    NewerVersion(u32),
    /// An intact bundle uses a number, such as an opcode, that this release has not given out.
    NewerFeature {
        what: &'static str,
        number: u64,
    },
}

impl DecodeError {
    pub(crate) fn unknown(what: &'static str, number: impl Into<u64>) -> DecodeError {
        DecodeError::NewerFeature { what, number: number.into() }
    }
}

impl std::error::Error for DecodeError {}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            DecodeError::NotABundle => write!(f, "it is not a Zyn bundle, or its first bytes are damaged"),
            DecodeError::Truncated { expected: None, .. } => {
                write!(f, "the bundle is truncated: it ends within its header")
            }
            DecodeError::Truncated { found, expected: Some(expected) } => {
                write!(f, "the bundle is truncated: it has {found} of its {expected} bytes")
            }
            DecodeError::Damaged(how) => write!(f, "the bundle is damaged: {how}"),
            DecodeError::NewerVersion(version) => write!(
                f,
                "the bundle needs a newer Zyn: it has format version {version}, \
                 and this release reads up to version {FORMAT_VERSION}"
            ),
            DecodeError::NewerFeature { what, number } => {
                write!(f, "the bundle needs a newer Zyn: this release does not know {what} {number}")
            }
        }
    }
}
