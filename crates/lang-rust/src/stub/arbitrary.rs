inputs!(bool f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

pub trait Arbitrary: Sized {
    fn any() -> Self;

    fn any_array<const N: usize>() -> [Self; N] {
        let (mut array, mut index) = (std::mem::MaybeUninit::<[Self; N]>::uninit(), 0);
        while index < N {
            unsafe { (array.as_mut_ptr() as *mut Self).add(index).write(Self::any()) };
            index += 1;
        }
        unsafe { array.assume_init() }
    }
}

pub fn any<T: Arbitrary>() -> T {
    T::any()
}

pub fn any_where<T: Arbitrary, F: FnOnce(&T) -> bool>(test: F) -> T {
    let value = T::any();
    assume(test(&value));
    value
}

#[inline]
#[track_caller]
pub fn assert(holds: bool, message: &'static str) {
    std::assert!(holds, "{}", message);
}

#[macro_export]
macro_rules! cover {
    () => { ::kani::cover(true, "") };
    ($holds:expr $(, $message:literal)? $(,)?) => { ::kani::cover($holds, "") };
}

macro_rules! compounds {
    ($(<$($part:ident),*> $whole:ty = $value:expr;)*) => {
        $(impl<$($part: Arbitrary),*> Arbitrary for $whole { #[inline] fn any() -> Self { $value } })*
    };
}

compounds! {
    <> () = ();
    <> char = char::from_u32(any()).unwrap_or('\0');
    <A> (A,) = (any(),);
    <A, B> (A, B) = (any(), any());
    <A, B, C> (A, B, C) = (any(), any(), any());
    <A, B, C, D> (A, B, C, D) = (any(), any(), any(), any());
    <A> Option<A> = if any() { Some(any()) } else { None };
    <A, B> Result<A, B> = if any() { Ok(any()) } else { Err(any()) };
    <A> std::boxed::Box<A> = Self::new(any());
    <A> std::ops::Range<A> = any()..any();
    <> std::num::NonZeroU8 = Self::new(any()).unwrap_or(Self::MIN);
    <> std::num::NonZeroU16 = Self::new(any()).unwrap_or(Self::MIN);
    <> std::num::NonZeroU32 = Self::new(any()).unwrap_or(Self::MIN);
    <> std::num::NonZeroU64 = Self::new(any()).unwrap_or(Self::MIN);
    <> std::num::NonZeroUsize = Self::new(any()).unwrap_or(Self::MIN);
}

impl<T: Arbitrary, const N: usize> Arbitrary for [T; N] {
    fn any() -> Self {
        T::any_array()
    }
}

pub mod slice {
    pub fn any_slice_of_array<T, const N: usize>(array: &[T; N]) -> &[T] {
        &array[super::any_where::<std::ops::Range<usize>, _>(|part| part.start <= part.end && part.end <= N)]
    }
}

pub mod vec {
    pub fn exact_vec<T: super::Arbitrary, const N: usize>() -> std::vec::Vec<T> {
        T::any_array::<N>().into()
    }

    pub fn any_vec<T: super::Arbitrary, const N: usize>() -> std::vec::Vec<T> {
        let mut all = exact_vec::<T, N>();
        all.truncate(super::any());
        all
    }
}
