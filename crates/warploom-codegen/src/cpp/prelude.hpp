// What Rust does differently from C++.
namespace wl {

// Rust's cast from a float to an integer: NaN gives 0, and the rest saturates. `beyond` is the greatest value plus 1.
template <class To, class From> WL_FN To saturate(From value, From lowest, From beyond, To least, To greatest) {
    return value != value ? To(0) : value <= lowest ? least : value >= beyond ? greatest : To(value);
}

}  // namespace wl
