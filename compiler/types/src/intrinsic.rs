//! Operations that the library declares with `@intrinsic("name")` and the compiler expands in place.
//!
//! Only the shapes of the arguments and the result matter, so the library may declare one intrinsic
//! several times, as a method or a function, with types of its choice. `C` is an array, a map or (for
//! reading) a `str`. An element `E` of a `Map<K, V>` is `(i64, K, V)`, with the hash first.

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $($name => Some(Intrinsic::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

intrinsics! {
    WrappingAdd = "wrapping_add",
    WrappingSub = "wrapping_sub",
    WrappingMul = "wrapping_mul",
    IntMin = "int_min",
    IntMax = "int_max",
    IntAbs = "int_abs",
    CountOnes = "count_ones",
    FloatAbs = "float_abs",
    Sqrt = "sqrt",
    Floor = "floor",
    Ceil = "ceil",

    /// `<T>() -> i64`: the bytes in an array slot.
    SizeOf = "size_of",
    /// `<T>() -> bool`: whether `T` is `i64`, `u8`, `char` or `bool`. An `if` on this or on `is_same`
    /// compiles only the branch that is taken.
    IsWord = "is_word",
    /// `<A, B>() -> bool`
    IsSame = "is_same",
    /// `(A) -> B`, for types with the same slots.
    Reinterpret = "reinterpret",
    /// `() -> T`: zeros and nulls, which must not be used as a `T`.
    Zeroed = "zeroed",
    /// `(str) -> Never`
    Panic = "panic",

    /// `(capacity: i64) -> C`
    WithCapacity = "with_capacity",
    /// `(zero: T, len: i64, declaration: i64) -> Array<T>`: an array that a processor has a place for.
    DeclareArray = "declare_array",
    /// `(C) -> i64`. For a map it counts removed entries too.
    Len = "len",
    /// `(C, i64) -> E`
    Element = "element",
    /// `@in_place (mut C, i64, E)`. If `E` is shorter than an element, it replaces the last slots.
    SetElement = "set_element",
    /// `@in_place (mut C, i64) -> E`: moves an element, or its last slots, out. Its references become null.
    TakeElement = "take_element",
    /// `@in_place (mut C, E)`
    Push = "push",
    /// `@in_place (mut C, len: i64)`
    Truncate = "truncate",

    /// `(T, T) -> i64`: -1, 0 or 1, and 2 when a NaN leaves them unordered.
    Compare = "compare",
    /// `(state: i64, T) -> i64`: mixes the value into the state. The outcome still needs a finaliser.
    Hash = "hash",
    /// `(out: str, T) -> str`: appends the value as it prints inside another value.
    ShowNested = "show_nested",

    /// `<T>() -> bool`: whether `T` was inferred from a file.
    IsInferredRow = "is_inferred_row",
    /// `<T, S>(S) -> S`: calls `S.field<F>(mut self, name: str, is_read: bool, is_row_taken_whole: bool)`
    /// for each field of a struct or tuple.
    FieldTypes = "field_types",
    /// `<T, S>(T, S) -> S`: calls `S.field<F>(mut self, value: F)` for each field.
    FieldValues = "field_values",
    /// `<T, S>(S) -> (T, S)`: calls `S.field<F>(mut self) -> F` for each field that the program reads.
    FromFields = "from_fields",

    /// `<T>() -> i64`: the variants of an enum, and -1 for a struct or tuple, which is its own variant 0.
    VariantCount = "variant_count",
    /// `<T>(variant: i64) -> (str, i64)`: its name, which a tuple lacks, and the number of its fields.
    VariantOutline = "variant_outline",
    /// `(T) -> i64`
    VariantOf = "variant_of",
    /// `<T, S>(T, S) -> S`: calls `S.part<F>(mut self, name: str, value: F)` for each field of the variant.
    VisitParts = "visit_parts",
    /// `<T, S>(S, variant: i64) -> Result<T, E>`: calls `S.part<F>(self, position: i64, name: str) -> Result<F, E>`
    /// for each field until one fails. A field with a default takes that unless `S.has_part(self, name: str)`.
    FromParts = "from_parts",
}
