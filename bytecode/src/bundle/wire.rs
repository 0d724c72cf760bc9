//! Numbers, text and lists as bytes. Numbers are LEB128, and a list is its length and then its items.

use super::DecodeError;

pub(crate) type Decoded<T> = Result<T, DecodeError>;

const OVERRUN: DecodeError = DecodeError::Damaged("a value runs past the end of its section");
const TOO_LARGE: DecodeError = DecodeError::Damaged("a number is out of range");

/// A value with a form in a bundle. Every form takes at least one byte.
pub(crate) trait Wire: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut Reader) -> Decoded<Self>;
}

/// The bytes that are yet to be read.
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader(bytes)
    }

    pub(crate) fn read<T: Wire>(&mut self) -> Decoded<T> {
        T::read(self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn finish(self) -> Decoded<()> {
        self.is_empty().then_some(()).ok_or(DecodeError::Damaged("a section is longer than its content"))
    }

    pub(super) fn fixed<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (&bytes, rest) = self.0.split_first_chunk().ok_or(OVERRUN)?;
        self.0 = rest;
        Ok(bytes)
    }

    /// What [`write_bytes`] wrote.
    pub(super) fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let length = self.length()?;
        self.0.split_off(..length).ok_or(OVERRUN)
    }

    /// A count of bytes or items, for which there must be room.
    fn length(&mut self) -> Decoded<usize> {
        usize::try_from(self.read::<u64>()?).ok().filter(|&length| length <= self.0.len()).ok_or(OVERRUN)
    }
}

pub(super) fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u64).write(out);
    out.extend_from_slice(bytes);
}

macro_rules! leb128_numbers {
    ($($type:ty: $form:ident,)*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                leb128::write::$form(out, *self).expect("a vector takes any write");
            }

            fn read(input: &mut Reader) -> Decoded<$type> {
                leb128::read::$form(&mut input.0).map_err(|error| match error {
                    leb128::read::Error::IoError(_) => OVERRUN,
                    leb128::read::Error::Overflow => TOO_LARGE,
                })
            }
        }
    )*};
}

leb128_numbers! {
    u64: unsigned,
    i64: signed,
}

pub(super) fn narrow(number: u64) -> Decoded<u32> {
    number.try_into().map_err(|_| TOO_LARGE)
}

impl Wire for u32 {
    fn write(&self, out: &mut Vec<u8>) {
        u64::from(*self).write(out);
    }

    fn read(input: &mut Reader) -> Decoded<u32> {
        narrow(input.read()?)
    }
}

impl Wire for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn read(input: &mut Reader) -> Decoded<bool> {
        match input.fixed()? {
            [0] => Ok(false),
            [1] => Ok(true),
            _ => Err(TOO_LARGE),
        }
    }
}

impl Wire for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(input: &mut Reader) -> Decoded<String> {
        String::from_utf8(input.bytes()?.to_vec()).map_err(|_| DecodeError::Damaged("a text is not UTF-8"))
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut Reader) -> Decoded<Option<T>> {
        input.read::<bool>()?.then(|| input.read()).transpose()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut Reader) -> Decoded<(A, B)> {
        Ok((input.read()?, input.read()?))
    }
}

fn write_list(items: &[impl Wire], out: &mut Vec<u8>) {
    (items.len() as u64).write(out);
    items.iter().for_each(|item| item.write(out));
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }

    fn read(input: &mut Reader) -> Decoded<Vec<T>> {
        let length = input.length()?;
        // The length is only a claim. Room beyond the size of the input is earned by items that decode.
        let mut items = Vec::with_capacity(length.min(input.0.len() / size_of::<T>()));
        for _ in 0..length {
            items.push(input.read()?);
        }
        Ok(items)
    }
}

impl<T: Wire> Wire for Box<[T]> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }

    fn read(input: &mut Reader) -> Decoded<Box<[T]>> {
        input.read().map(Vec::into_boxed_slice)
    }
}
