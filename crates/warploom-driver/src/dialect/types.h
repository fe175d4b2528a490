// The names that are the same on every platform. The platform's own prelude follows.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;

// Several sources can share one compilation if each redefines this.
#define WL_SYMBOL(name) name

namespace wl {
constexpr u32 MIN_WAVE_WIDTH = 32;

// A parameter of type Same<T> takes its type from the pointer beside it, so literals need no suffix.
template <class T> struct Identity { typedef T Type; };
template <class T> using Same = typename Identity<T>::Type;
}
