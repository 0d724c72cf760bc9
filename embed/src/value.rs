//! The Rust types that cross to Zyn and back. Each crossing is a copy.

use zyn_bytecode::Slot;
use zyn_runtime::{Array, OutOfMemory, Stop, Str};

use crate::shape::{BOOL, STR, Shape};
use crate::slots::{Reader, Writer};

/// A Rust type that stands for a Zyn type. Only this crate implements it.
///
/// | Rust | As an argument of a call | Zyn |
/// |---|---|---|
/// | `i64`, `f64`, `u8`, `bool`, `char`, `()` | the same | the same |
/// | `String` | `&str` | `str` |
/// | `Vec<T>`, without an `Option` or a `Result` in `T` | `&[T]` | `Array<T>` |
/// | `Option<T>` | `Option` of `T`'s form | `Option<T>` |
/// | `Result<T, String>` | `Result` of `T`'s form and `&str` | `Result<T, Error>`, `Result<T, str>` |
/// | A tuple of up to 12 | a tuple of their forms | a tuple, or a struct with such fields |
///
/// # Safety
/// Unless they fail, `read` and `write` go over exactly the `SLOTS` slots of `shape`.
pub unsafe trait Value: Sized + 'static {
    /// The form in which it is passed to a script.
    type Lent<'a>;

    #[doc(hidden)]
    const SLOTS: usize = 1;
    /// Whether any of those is a reference.
    #[doc(hidden)]
    const HAS_REFERENCES: bool;

    #[doc(hidden)]
    fn shape() -> Shape;

    fn lend(&self) -> Self::Lent<'_>;

    /// # Safety
    /// The next slots fit its shape.
    #[doc(hidden)]
    unsafe fn write(value: Self::Lent<'_>, to: &mut Writer) -> Result<(), Stop>;

    /// # Safety
    /// The next slots fit its shape, and their references are alive.
    #[doc(hidden)]
    unsafe fn read(from: &mut Reader) -> Result<Self, Stop>;

    /// # Safety
    /// The array is new, has room for the values, and its elements fit their shape.
    #[doc(hidden)]
    unsafe fn write_all(values: &[Self], array: &mut Array) -> Result<(), Stop> {
        let (heap, kinds, first) = (array.heap(), array.element_slots(), array.spare_words());
        for (at, value) in values.iter().enumerate() {
            // SAFETY: there is room for the element, which joins the array once it is whole.
            unsafe {
                Writer::fill(heap, first.add(at * kinds.len()), kinds, |to| Self::write(value.lend(), to))?;
                array.set_len(at + 1);
            }
        }
        Ok(())
    }

    /// # Safety
    /// The array's elements fit the shape.
    #[doc(hidden)]
    unsafe fn read_all(array: &Array, from: &mut Reader, values: &mut Vec<Self>) -> Result<(), Stop> {
        let outer = std::mem::replace(&mut from.next, array.words().as_ptr());
        for _ in 0..array.len() {
            // SAFETY: the elements lie end to end, and the array keeps them alive.
            values.push(unsafe { Self::read(from) }?);
        }
        from.next = outer;
        Ok(())
    }
}

/// The parameters of a function, as a tuple: `()`, `(i64,)`, `(String, f64)` and so on.
pub trait Arguments: Value {
    #[doc(hidden)]
    fn shapes() -> Vec<Shape>;
}

macro_rules! scalars {
    ($($ty:ty: $shape:expr, |$value:ident| $bits:expr, |$word:ident| $read:expr, { $($arrays:tt)* })*) => {$(
        // SAFETY: a scalar is one slot, and any bits either give a valid value or are refused.
        unsafe impl Value for $ty {
            type Lent<'a> = $ty;
            const HAS_REFERENCES: bool = false;

            fn shape() -> Shape {
                $shape
            }

            #[inline(always)]
            fn lend(&self) -> $ty {
                *self
            }

            #[inline(always)]
            unsafe fn write($value: $ty, to: &mut Writer) -> Result<(), Stop> {
                // SAFETY: the caller says that the slot is there.
                unsafe { to.word($bits) };
                Ok(())
            }

            #[inline(always)]
            unsafe fn read(from: &mut Reader) -> Result<$ty, Stop> {
                // SAFETY: the caller says that the slot is there.
                let $word = unsafe { from.word() };
                $read
            }

            $($arrays)*
        }
    )*};
}

macro_rules! copied_as_slices {
    () => {
        unsafe fn write_all(values: &[Self], array: &mut Array) -> Result<(), Stop> {
            array.extend_from_slice(values)
        }

        unsafe fn read_all(array: &Array, _: &mut Reader, values: &mut Vec<Self>) -> Result<(), Stop> {
            array.as_slice().map(|elements| values.extend_from_slice(elements))
        }
    };
}

scalars! {
    i64: Shape::Scalar(Slot::Int, "i64", "0"), |int| int as u64, |word| Ok(word as i64), { copied_as_slices!(); }
    f64: Shape::Scalar(Slot::Float, "f64", "0.0"), |float| float.to_bits(), |word| Ok(f64::from_bits(word)), {
        copied_as_slices!();
    }
    u8: Shape::Scalar(Slot::Int, "u8", "0"), |byte| byte.into(), |word| Ok(word as u8), { copied_as_slices!(); }
    bool: BOOL, |truth| truth.into(), |word| Ok(word != 0), {
        unsafe fn write_all(values: &[bool], array: &mut Array) -> Result<(), Stop> {
            values.iter().try_for_each(|&truth| array.extend_from_slice(&[u8::from(truth)]))
        }

        unsafe fn read_all(array: &Array, _: &mut Reader, values: &mut Vec<bool>) -> Result<(), Stop> {
            array.as_slice::<u8>().map(|bytes| values.extend(bytes.iter().map(|&byte| byte != 0)))
        }
    }
    char: Shape::Scalar(Slot::Int, "char", "' '"), |character| character.into(), |word| {
        u32::try_from(word).ok().and_then(char::from_u32).ok_or_else(Stop::wrong_type)
    }, {}
}

// SAFETY: it is one reference to a string.
unsafe impl Value for String {
    type Lent<'a> = &'a str;
    const HAS_REFERENCES: bool = true;

    fn shape() -> Shape {
        STR
    }

    #[inline]
    fn lend(&self) -> &str {
        self
    }

    #[inline]
    unsafe fn write(text: &str, to: &mut Writer) -> Result<(), Stop> {
        // SAFETY: the caller says that the slot is a string.
        unsafe { to.text(text) }
    }

    #[inline]
    unsafe fn read(from: &mut Reader) -> Result<String, Stop> {
        // SAFETY: the caller says that the slot is a live reference.
        let text = Str::from_object(unsafe { from.object() })?;
        from.charge::<u8>(text.len())?;
        Ok(text.as_str().to_owned())
    }
}

// SAFETY: it is one reference to an array, whose elements the shape covers.
unsafe impl<T: Value> Value for Vec<T> {
    type Lent<'a> = &'a [T];
    const HAS_REFERENCES: bool = true;

    fn shape() -> Shape {
        Shape::Array(T::shape().into())
    }

    #[inline]
    fn lend(&self) -> &[T] {
        self
    }

    unsafe fn write(values: &[T], to: &mut Writer) -> Result<(), Stop> {
        let mut array = Array::with_capacity(to.heap, to.next_type()?, values.len())?;
        // SAFETY: the array is of the slot's type, which fits the shape.
        unsafe {
            T::write_all(values, &mut array)?;
            to.word(array.into_object().into_raw().bits());
        }
        Ok(())
    }

    unsafe fn read(from: &mut Reader) -> Result<Vec<T>, Stop> {
        // SAFETY: the slot is a live reference, and nothing changes the array.
        let (array, mut values) = (unsafe { Array::from_object(from.object()) }?, Vec::new());
        from.charge::<T>(array.len())?;
        values.try_reserve_exact(array.len()).map_err(|_| OutOfMemory)?;
        // SAFETY: the slot's type fits the shape.
        unsafe { T::read_all(&array, from, &mut values) }.map(|()| values)
    }
}

// SAFETY: a flag, and then the value's slots, which are zeroed or skipped if it is absent.
unsafe impl<T: Value> Value for Option<T> {
    type Lent<'a> = Option<T::Lent<'a>>;
    const SLOTS: usize = 1 + T::SLOTS;
    const HAS_REFERENCES: bool = T::HAS_REFERENCES;

    fn shape() -> Shape {
        Shape::Option(T::shape().into())
    }

    #[inline]
    fn lend(&self) -> Self::Lent<'_> {
        self.as_ref().map(T::lend)
    }

    #[inline]
    unsafe fn write(option: Self::Lent<'_>, to: &mut Writer) -> Result<(), Stop> {
        // SAFETY: the caller says that those slots are next.
        unsafe {
            let Some(value) = option else {
                to.zeros(Self::SLOTS);
                return Ok(());
            };
            <(bool, T)>::write((true, value), to)
        }
    }

    #[inline]
    unsafe fn read(from: &mut Reader) -> Result<Option<T>, Stop> {
        // SAFETY: the caller says that those slots are next.
        unsafe {
            if from.word() == 0 {
                from.skip(T::SLOTS);
                return Ok(None);
            }
            T::read(from).map(Some)
        }
    }
}

// SAFETY: the slots of an `Option`, and then the message, which is null or skipped if it is absent.
unsafe impl<T: Value> Value for Result<T, String> {
    type Lent<'a> = Result<T::Lent<'a>, &'a str>;
    const SLOTS: usize = 2 + T::SLOTS;
    const HAS_REFERENCES: bool = true;

    fn shape() -> Shape {
        Shape::Result(T::shape().into())
    }

    #[inline]
    fn lend(&self) -> Self::Lent<'_> {
        self.as_ref().map(T::lend).map_err(String::as_str)
    }

    #[inline]
    unsafe fn write(result: Self::Lent<'_>, to: &mut Writer) -> Result<(), Stop> {
        // SAFETY: the caller says that those slots are next.
        unsafe {
            match result {
                Ok(value) => Option::<T>::write(Some(value), to).map(|()| to.zeros(1)),
                Err(message) => <(Option<T>, String)>::write((None, message), to),
            }
        }
    }

    #[inline]
    unsafe fn read(from: &mut Reader) -> Result<Self, Stop> {
        // SAFETY: the caller says that those slots are next.
        unsafe {
            let Some(value) = Option::read(from)? else { return String::read(from).map(Err) };
            from.skip(1);
            Ok(Ok(value))
        }
    }
}

macro_rules! tuples {
    ($($part:ident)*) => {
        // SAFETY: a tuple's slots are those of its parts in order.
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($part: Value),*> Value for ($($part,)*) {
            type Lent<'a> = ($($part::Lent<'a>,)*);
            const SLOTS: usize = 0 $(+ $part::SLOTS)*;
            const HAS_REFERENCES: bool = false $(|| $part::HAS_REFERENCES)*;

            fn shape() -> Shape {
                Shape::Tuple(Self::shapes())
            }

            #[inline(always)]
            fn lend(&self) -> Self::Lent<'_> {
                let ($($part,)*) = self;
                ($($part.lend(),)*)
            }

            #[inline(always)]
            unsafe fn write(($($part,)*): Self::Lent<'_>, to: &mut Writer) -> Result<(), Stop> {
                // SAFETY: the caller says that those slots are next.
                unsafe { $($part::write($part, to)?;)* }
                Ok(())
            }

            #[inline(always)]
            unsafe fn read(from: &mut Reader) -> Result<Self, Stop> {
                // SAFETY: the caller says that those slots are next.
                Ok(unsafe { ($($part::read(from)?,)*) })
            }
        }

        impl<$($part: Value),*> Arguments for ($($part,)*) {
            fn shapes() -> Vec<Shape> {
                vec![$($part::shape()),*]
            }
        }
    };
}

/// Calls a macro for each length of tuple.
macro_rules! for_each_tuple {
    ($action:ident) => { for_each_tuple!($action: A B C D E F G H I J K L); };
    ($action:ident:) => { $action!(); };
    ($action:ident: $first:ident $($rest:ident)*) => {
        $action!($first $($rest)*);
        for_each_tuple!($action: $($rest)*);
    };
}

pub(crate) use for_each_tuple;

for_each_tuple!(tuples);
