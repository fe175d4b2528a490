//! The methods of raw pointers, with the standard ones' safety rules.

#![allow(clippy::wrong_self_convention, clippy::missing_safety_doc)]

use crate::device;

macro_rules! pointer {
    ($name:ident $kind:tt { $($own:tt)* }) => {
        #[device(extend = $name)]
        impl<T> *$kind T {
            #[device(builtin = Offset)]
            #[inline(always)]
            unsafe fn add(self, count: usize) -> Self {
                // SAFETY: the caller vouches for it.
                unsafe { self.add(count) }
            }

            #[device(builtin = Offset)]
            #[inline(always)]
            unsafe fn offset(self, count: isize) -> Self {
                // SAFETY: the caller vouches for it.
                unsafe { self.offset(count) }
            }

            #[device(builtin = Offset)]
            #[inline(always)]
            fn wrapping_offset(self, count: isize) -> Self {
                self.wrapping_offset(count)
            }

            #[device(builtin = Cast)]
            #[inline(always)]
            fn cast<U>(self) -> *$kind U {
                self.cast()
            }

            #[inline(always)]
            unsafe fn read(self) -> T
            where
                T: Copy,
            {
                // SAFETY: the caller vouches for it.
                unsafe { *self }
            }

            #[inline(always)]
            fn is_null(self) -> bool {
                self as usize == 0
            }

            $($own)*
        }
    };
}

pointer!(ConstPointerMethods const {
    #[inline(always)]
    fn cast_mut(self) -> *mut T {
        self as *mut T
    }
});

pointer!(MutPointerMethods mut {
    #[inline(always)]
    fn cast_const(self) -> *const T {
        self as *const T
    }

    #[inline(always)]
    unsafe fn write(self, value: T)
    where
        T: Copy,
    {
        // SAFETY: the caller vouches for it.
        unsafe { *self = value }
    }
});
