//! A tuple of reducers, which folds a tuple of values part by part.

use super::Reducer;
use crate::device;
use crate::lang::Element;

macro_rules! tuple_reducers {
    ($(($($field:tt $value:ident $reducer:ident),*))*) => {$(
        #[device]
        impl<$($value: Element, $reducer: Reducer<$value>),*> Reducer<($($value,)*)> for ($($reducer,)*) {
            type Accumulator = ($($reducer::Accumulator,)*);
            type Output = ($($reducer::Output,)*);
            const READS_POSITION: bool = $($reducer::READS_POSITION)||*;

            #[inline(always)]
            fn identity() -> Self::Accumulator {
                ($($reducer::identity(),)*)
            }

            #[inline(always)]
            fn lift(value: ($($value,)*), position: usize) -> Self::Accumulator {
                ($($reducer::lift(value.$field, position),)*)
            }

            #[inline(always)]
            fn join(left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
                ($($reducer::join(left.$field, right.$field),)*)
            }

            #[inline(always)]
            fn finish(total: Self::Accumulator) -> Self::Output {
                ($($reducer::finish(total.$field),)*)
            }
        }
    )*};
}

tuple_reducers! {
    (0 T0 R0, 1 T1 R1)
    (0 T0 R0, 1 T1 R1, 2 T2 R2)
    (0 T0 R0, 1 T1 R1, 2 T2 R2, 3 T3 R3)
    (0 T0 R0, 1 T1 R1, 2 T2 R2, 3 T3 R3, 4 T4 R4)
    (0 T0 R0, 1 T1 R1, 2 T2 R2, 3 T3 R3, 4 T4 R4, 5 T5 R5)
}
