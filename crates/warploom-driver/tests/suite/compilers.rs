//! The real NVRTC and hipRTC, with no GPU.

use warploom_driver::{Compiler, Error, Source};

use crate::bench::{kernel, on_stand_in, skip};

fn compilers() -> impl Iterator<Item = (&'static str, Compiler)> {
    let find = |architecture| Some((architecture, Compiler::find(architecture).inspect_err(skip).ok()?));
    ["sm_90", "gfx90a:sramecc+:xnack-"].into_iter().take(if on_stand_in() { 1 } else { 2 }).filter_map(find)
}

#[test]
fn a_survey_reports_each_kernels_own_resources_or_error() {
    let small = kernel("f64", "b[i] = a[i];");
    let shared = kernel("f64", "WL_SHARED T x[500]; x[i] = a[i]; wl::barrier(); b[i] = x[n];");
    // More live values than a thread of a full block has registers.
    let spilling = kernel(
        "volatile f64",
        "f64 x[100]; WL_UNROLL for (u32 k = 0; k < 100; k++) x[k] = a[k + i];
        WL_UNROLL for (u32 k = 0; k < 100; k++) b[k] = x[99 - k];",
    )
    .replace("256, 0", "1024, 1");
    let broken = kernel("f64", "b[i] = undeclared;");
    for (architecture, compiler) in compilers() {
        let sources = [&small, &shared, &spilling, &broken].map(|text| Source::new(text, "test"));
        let found = compiler.survey(&sources[..3]).into_iter().collect::<Result<Vec<_>, _>>().unwrap();
        let shared_bytes: Vec<_> = found.iter().map(|resources| resources.shared_bytes).collect();
        assert_eq!(shared_bytes, [0, 4000, 0], "{architecture}");
        assert!((1..32).contains(&found[0].registers) && found[0].local_bytes == 0, "{architecture}: {found:?}");
        assert!(found[2].registers >= 64 && found[2].spill_bytes > 0, "{architecture}: {found:?}");

        let [Ok(alone), Err(error)] = &compiler.survey(&[sources[0], sources[3]])[..] else { panic!("{architecture}") };
        assert_eq!(*alone, found[0]);
        assert!(matches!(error, Error::Compile { log, .. } if log.contains("undeclared")), "{error}");
    }
}

#[test]
fn contraction_changes_the_code_only_when_asked() {
    let text = kernel("f32", "b[i] = a[i] * b[i] + 1.0f;");
    for (architecture, compiler) in compilers() {
        let image = |contract| compiler.compile(&Source { text: &text, entry: "test", contract }).unwrap().image;
        assert!(image(false).starts_with(b"\x7fELF"));
        assert_ne!(image(false), image(true), "{architecture}");
    }
}

#[test]
fn an_unknown_architecture_is_an_error_and_not_a_crash() {
    let text = kernel("f32", "");
    let unknown = ["sm_999", "gfx9999", "gfx", "gfx1100:xnack+", "gfx90a:nonsense+", "gfx90a:"];
    for architecture in unknown.into_iter().take(if on_stand_in() { 4 } else { 6 }) {
        let Ok(compiler) = Compiler::find(architecture).inspect_err(skip) else { continue };
        let error = compiler.compile(&Source::new(&text, "test")).unwrap_err().to_string();
        assert!(error.contains(&format!("does not know {architecture};")), "{error}");
    }
    for architecture in ["", "x86", "sm_", "gfx90a -O0"] {
        assert!(matches!(Compiler::find(architecture), Err(Error::Invalid(_))), "{architecture}");
    }
    assert!(Compiler::find("sm_60").is_err_and(|error| error.to_string().contains("older than sm_70")));
}
