//! Every handler there is. `Singles` has one for each step that the translator can emit; the other
//! groups are fusions, which only save dispatches and may be added or removed freely.

use super::pattern::{Do, Temp, Then, Tree, expand};
use crate::actions::*;

pub const ALL: Tree = expand::<(Singles, Arithmetic, Loops, Reads, ReadsAndUses, Writes, Objects, Calls)>();

type Then3<X, Y, Z> = Then<X, Then<Y, Z>>;
type Then4<W, X, Y, Z> = Then<W, Then3<X, Y, Z>>;
type MaybeTemp<X> = (X, Temp<X>);

// Operand shapes. `X` is the accumulator of the operands' type. Where their order does not matter, the
// translator puts the accumulator first and an immediate last.
type Fresh<O> = (Do<O, Reg, Reg2>, Do<O, Reg, Imm>);
type Chained<O, X = Acc> = (Do<O, X, Reg>, Do<O, X, Imm>);
type Reversed<O, X = Acc> = (Do<O, Reg, X>, Do<O, Imm, X>);
type Commuting<O, X = Acc> = (Fresh<O>, Chained<O, X>, Do<O, X, X>);
type Ordered<O, X = Acc> = (Commuting<O, X>, Reversed<O, X>, Do<O, Imm, Reg>);
type Indexed<O> = (Fresh<O>, Chained<O>, Do<O, Reg, Acc>);
type Computed<O, X = Acc> = (Do<O, Reg>, Do<O, X>);
type Stored<O> = (Do<O, Reg>, Do<O, Imm>);
type Word<O> = (Stored<O>, Do<O, Acc>);
type Value<O> = (Word<O>, Do<O, FloatAcc>);

type Singles = (MaybeTemp<Operators>, Tests, Memory, Counts, Control);

type Operators = (
    Commuting<(Add, Mul, WrappingAdd, WrappingMul, And, Or, Xor, Min, Max)>,
    Ordered<(Sub, Div, Rem, Shl, Shr, WrappingSub)>,
    Computed<(DivByConstant, RemByConstant, DivByPowerOfTwo, RemByPowerOfTwo)>,
    Computed<(IntNeg, IntAbs, CountOnes, CheckByte, IntToFloat)>,
    Commuting<(FloatAdd, FloatMul), FloatAcc>,
    Ordered<(FloatSub, FloatDiv, FloatRem), FloatAcc>,
    Computed<(FloatToInt, FloatNeg, FloatAbs, Sqrt, Floor, Ceil), FloatAcc>,
);

type Both<T> = (Branch<T>, Compare<T>);
type Tests = (
    Commuting<(Both<IntEq>, Both<IntNe>)>,
    Ordered<(Both<IntLt>, Both<IntLe>)>,
    Commuting<(Both<FloatEq>, Both<FloatNe>), FloatAcc>,
    Ordered<(Both<FloatLt>, Both<FloatLe>, Both<FloatNotLt>, Both<FloatNotLe>), FloatAcc>,
);

type Memory = (
    Value<(Move, Store)>,
    Word<(StoreByte, Replace)>,
    Do<(Global, Fetch, Take, LoadUnique)>,
    MaybeTemp<Do<(Load, LoadFloat, LoadByte)>>,
    Computed<(Field, Len, AppendWord, AppendByte, AppendWide)>,
    Indexed<(WordElement, ByteElement, WideElement, Shorten, Truncate)>,
);

type Counts = (
    Computed<(Retain, Cast)>,
    Do<(Release, Tally, Barrier), Reg>,
    Do<(MakeUnique, Allocate, AllocateSlowly, Adopt)>,
    Word<NewArray>,
);

type Control = (
    Do<(Poll, Note, Jump, Call, CallNative, Translate, Expose, ReturnNothing, Halt)>,
    (Do<(Toll, Lap)>, Then<Do<Lap>, Do<Jump>>),
    Do<CallMethod, Reg2>,
    Computed<Switch>,
    Value<Return>,
    Stored<Panic>,
);

type Equalities = (Branch<IntEq>, Branch<IntNe>);
type Orderings = (Branch<IntLt>, Branch<IntLe>);
/// A branch on the last integer result.
type Decide = (Chained<(Equalities, Orderings)>, Reversed<Orderings>);
type FloatOrderings = (Branch<FloatLt>, Branch<FloatLe>, Branch<FloatNotLt>, Branch<FloatNotLe>);
type Square = Do<FloatMul, FloatAcc, FloatAcc>;
type Product = (Fresh<FloatMul>, Chained<FloatMul, FloatAcc>, Square);
/// Adds the last float result to a register, or takes one from the other.
type Accumulate = (Do<(FloatAdd, FloatSub), FloatAcc, Reg>, Do<FloatSub, Reg, FloatAcc>);

type Arithmetic = (
    Then<Temp<Product>, MaybeTemp<Accumulate>>,
    Then<Do<FloatMul, Reg, Reg2>, Do<FloatMul, Reg, Reg2>>,
    Then<
        Temp<Do<(FloatAdd, FloatSub), Reg, Reg2>>,
        (Do<FloatAdd, FloatAcc, Reg>, Do<FloatMul, FloatAcc, Reg>),
    >,
    Then<Do<FloatAdd, FloatAcc, Reg>, (Do<FloatOrderings, FloatAcc, Imm>, Do<FloatOrderings, Imm, FloatAcc>)>,
    Then<Temp<(Fresh<Mul>, Chained<Mul>, Fresh<Add>)>, Chained<Add>>,
    Then<Temp<(Do<(RemByConstant, RemByPowerOfTwo), Reg>, Do<And, Reg, Imm>)>, Do<Equalities, Acc, Imm>>,
);

type Loops = (
    Then<(Do<(Add, WrappingAdd, Sub), Reg, Imm>, Do<Add, Reg, Reg2>), Decide>,
    Then<Stored<Move>, (Stored<Move>, Do<Jump>)>,
    Then3<Do<Move, Reg>, Do<Move, Reg>, Do<Move, Reg>>,
    Then<Do<(Add, WrappingAdd), Reg, Imm>, Do<Jump>>,
);

type Object = Computed<Field>;
/// A step that locates whole words.
type Locate = (Do<Global>, Object, Indexed<(WordElement, WideElement)>);
/// The most common of them.
type Plain = (Do<Global>, Do<Field, Reg>, Do<(WordElement, WideElement), Reg, Reg2>);
/// The holder of a collection.
type Holder = (Do<Global>, Do<Field, Reg>);
type Loads = Do<(Load, LoadFloat)>;
/// A place with several slots.
type Struct = (Do<Field, Reg>, Do<WideElement, Reg, Reg2>);

type Reads = (
    Then<Locate, MaybeTemp<Loads>>,
    Then<Indexed<ByteElement>, Do<LoadByte>>,
    Then<Loads, Loads>,
    Then3<Loads, Loads, (Loads, Then<Loads, Loads>)>,
    Then3<Struct, Loads, Loads>,
    Then4<Struct, Do<LoadFloat>, Do<LoadFloat>, Do<LoadFloat>>,
    Then3<Holder, Do<Load>, Do<Len, Acc>>,
    Then4<Holder, Do<Load>, Do<(WordElement, WideElement), Acc, Reg>, Loads>,
);

type ReadsAndUses = (
    Then3<Plain, Do<Load>, Decide>,
    Then3<
        (Do<ByteElement, Reg, Reg2>, Do<ByteElement, Reg, Acc>),
        Temp<Do<LoadByte>>,
        Do<Equalities, Acc, Imm>,
    >,
    Then<Do<Load>, Do<Equalities, Acc, Imm>>,
    Then3<Plain, Do<Load>, Do<Retain, Acc>>,
    Then<Do<Load>, Do<Retain, Acc>>,
    Then3<Plain, Temp<Do<LoadFloat>>, (Accumulate, Do<FloatMul, FloatAcc, Reg>)>,
    Then<Temp<Do<LoadFloat>>, (Accumulate, Do<FloatMul, FloatAcc, Reg>)>,
    Then3<Plain, Temp<Do<Load>>, Chained<Add>>,
    Then<Do<Len, Reg>, Decide>,
);

/// Makes the array in the accumulator one that may be written.
type Own = (Do<MakeUnique>, Then<Holder, Do<LoadUnique>>);
type Modify = (
    Then3<Temp<Do<Load>>, Temp<Chained<(Add, Sub)>>, Do<Store, Acc>>,
    Then3<Temp<Do<LoadFloat>>, Temp<Do<(FloatAdd, FloatSub), FloatAcc, Reg>>, Do<Store, FloatAcc>>,
);
type WriteElement = (
    Then<Do<(WordElement, WideElement), Acc, Reg>, Stored<Store>>,
    Then<Do<ByteElement, Acc, Reg>, Stored<StoreByte>>,
    Then<Do<(AppendWord, AppendWide), Acc>, Stored<Store>>,
    Then<Do<AppendByte, Acc>, Stored<StoreByte>>,
);

type Writes = (
    Then<Locate, (Stored<Store>, Do<LoadUnique>)>,
    Then<Plain, (Do<Store, Acc>, Do<Store, FloatAcc>, Word<Replace>, Do<Take>)>,
    Then<(Fresh<ByteElement>, Do<ByteElement, Reg, Acc>, Do<ByteElement, Acc, Reg>), Stored<StoreByte>>,
    Then<Do<(AppendWord, AppendWide), Reg>, Value<Store>>,
    Then<Do<AppendByte, Reg>, Word<StoreByte>>,
    Then<Own, WriteElement>,
    Then<Stored<Store>, Stored<Store>>,
    Then<Temp<Accumulate>, Do<Store, FloatAcc>>,
    Modify,
    Then<Plain, Modify>,
);

type Fill = Stored<Store>;
type Objects = (
    Then3<Do<Allocate>, (Fill, Then<Fill, Fill>, Then3<Fill, Fill, Fill>), Do<Adopt>>,
    Then3<Do<Allocate>, Fill, Fill>,
    Then<(Fill, Then<Fill, Fill>), Do<Adopt>>,
    Then<Do<Release, Reg>, (Do<Release, Reg>, Do<Jump>, Word<Return>, Do<ReturnNothing>)>,
    Then<Do<Move, Reg>, Do<Retain, Reg>>,
);

type Pass = Stored<Move>;
type Copy = Do<Move, Reg>;
/// The translator passes what is in an accumulator first.
type Arguments = (
    Value<Move>,
    Then<Value<Move>, Pass>,
    Then3<Word<Move>, Copy, Pass>,
    Then4<Word<Move>, Copy, Copy, (Pass, Then<Copy, (Copy, Then<Copy, Copy>)>)>,
);

/// How the code that leads to a call often starts.
type AfterToll = (
    Do<(Add, Sub), Reg, Imm>,
    Then<Do<(Add, Sub), Reg, Imm>, Decide>,
    Then3<Temp<Do<(Add, Sub), Reg, Imm>>, Do<Move, Acc>, Do<Call>>,
    Then<Holder, Do<Load>>,
    Pass,
);
/// The first result of a call is often the tag of an `Option` or a `Result`.
type TestTag = Do<Equalities, Acc, Imm>;

type Calls = (
    Then<Arguments, Do<(Call, CallNative)>>,
    Then<Do<Toll>, AfterToll>,
    Then<(Copy, Then<Word<Move>, Pass>), Do<CallMethod, Reg2>>,
    Then3<Temp<Do<(Add, Sub), Reg, Imm>>, Do<Move, Acc>, Do<Call>>,
    Then<Temp<(Chained<Add>, Fresh<Add>)>, Do<Return, Acc>>,
    Then<(Do<(Equalities, Orderings), Reg, Imm>, Do<Orderings, Imm, Reg>), Stored<Return>>,
    Then3<(Value<Move>, Then<Value<Move>, (Pass, Then<Pass, Pass>)>), Do<Expose>, Stored<Return>>,
    Then<Do<Expose>, Value<Return>>,
    Then<Do<Fetch>, (Do<Fetch>, TestTag)>,
    Then3<Do<Fetch>, Do<Fetch>, (Do<Fetch>, TestTag, Then<Do<Fetch>, (Do<Fetch>, TestTag)>)>,
);
