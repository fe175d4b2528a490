//! Checks every signature, constant and struct layout of this back end against the vendors' own headers.
//!
//! `WARPLOOM_CUDA_INCLUDE` names the folder with `cuda.h`, and `WARPLOOM_HIP_INCLUDE` the one with `hip/`.

use std::io::{self, Write};
use std::mem::offset_of;
use std::process::Command;
use std::{env, fs};

use super::calls::Calls;
use super::cuda_pool::{self, PoolProperties};
use super::hip::DeviceProperties;
use super::vendor::Vendor;
use super::{Cuda, Hip, constants, cuda, hip};

/// `takes<sizes..>(function)` compiles if the function returns a 32-bit status, and takes only integers, enums and
/// pointers of those sizes.
const CHECKER: &str = "
#include <cstddef>
#include <type_traits>
template <class T, size_t size>
constexpr bool passes_as = sizeof(T) == size && (std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>);
template <class Status, class... Parameters> struct Signature {
    template <size_t... sizes> static constexpr bool takes =
        passes_as<Status, 4> && (passes_as<Parameters, sizes> && ...);
};
template <class Status, class... Parameters> Signature<Status, Parameters...> signature(Status (*)(Parameters...));
";

fn pool_layout(name: &str) -> [(String, i64); 5] {
    [
        (format!("sizeof({name})"), size_of::<PoolProperties>()),
        (format!("offsetof({name}, allocType)"), offset_of!(PoolProperties, allocation_type)),
        (format!("offsetof({name}, handleTypes)"), offset_of!(PoolProperties, handle_types)),
        (format!("offsetof({name}, location.type)"), offset_of!(PoolProperties, location_type)),
        (format!("offsetof({name}, location.id)"), offset_of!(PoolProperties, device)),
    ]
    .map(|(expression, value)| (expression, value as i64))
}

fn check<V: Vendor>(variable: &str, header: &str, own_calls: Vec<(&str, Vec<usize>)>, values: Vec<(String, i64)>) {
    let Some(include) = env::var_os(variable) else {
        assert!(env::var("WARPLOOM_REQUIRE_TOOLS").as_deref() != Ok("1"), "{variable} is not set");
        return drop(writeln!(io::stderr(), "skipped: {variable} is not set"));
    };
    let mut text = format!("{header}\n{CHECKER}");
    for (name, sizes) in Calls::signatures(V::COLUMN).into_iter().chain(own_calls) {
        let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
        text += &format!("static_assert(decltype(signature({name}))::takes<{}>, \"{name}\");\n", sizes.join(", "));
    }
    let attributes = constants::ATTRIBUTES.iter().map(|both| (both[V::COLUMN].1, both[V::COLUMN].0.into()));
    let shared =
        constants::shared(V::COLUMN).into_iter().chain(attributes).map(|(name, value)| (name.to_owned(), value));
    text.extend(shared.chain(values).map(|(expression, value)| format!("static_assert({expression} == {value});\n")));
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    fs::write(file.path(), text).unwrap();
    let run = Command::new("c++").args(["-std=c++17", "-fsyntax-only", "-I"]).arg(include).arg(file.path()).output();
    let run = run.expect("a C++ compiler");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
}

#[test]
fn cuda_matches_its_header() {
    let mut values = pool_layout("CUmemPoolProps").to_vec();
    let own = [
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", cuda::CAPABILITY_MAJOR),
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR", cuda::CAPABILITY_MINOR),
        ("CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES", cuda::FUNCTION_MAX_SCRATCH),
        ("CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED", cuda_pool::SUPPORTED),
        ("CU_MEM_ALLOCATION_TYPE_PINNED", cuda_pool::RESIDENT),
        ("CU_MEM_LOCATION_TYPE_DEVICE", cuda_pool::ON_DEVICE),
        ("CU_MEMPOOL_ATTR_RELEASE_THRESHOLD", cuda_pool::RELEASE_THRESHOLD),
    ];
    values.extend(own.map(|(name, value)| (name.to_owned(), value.into())));
    check::<Cuda>("WARPLOOM_CUDA_INCLUDE", "#include <cuda.h>", Cuda::signatures(0), values);
}

#[test]
fn hip_matches_its_header() {
    let own = [
        ("hipMemcpyDefault", hip::COPY_BY_ADDRESS as usize),
        ("hipHostMallocCoherent", Hip::PINNED_COHERENT as usize),
        ("sizeof(hipDeviceProp_tR0600)", size_of::<DeviceProperties>()),
        ("alignof(hipDeviceProp_tR0600)", align_of::<DeviceProperties>()),
        ("offsetof(hipDeviceProp_tR0600, gcnArchName)", offset_of!(DeviceProperties, architecture)),
    ];
    let values = own.map(|(name, value)| (name.to_owned(), value as i64)).to_vec();
    let header = "#define __HIP_PLATFORM_AMD__
        #define __HIP_DISABLE_CPP_FUNCTIONS__
        #include <hip/hip_runtime_api.h>";
    check::<Hip>("WARPLOOM_HIP_INCLUDE", header, Hip::signatures(0), values);
}
