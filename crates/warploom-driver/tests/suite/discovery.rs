//! What a machine with missing or broken libraries is told. Each case is a process, since discovery happens once.

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

use warploom_driver::{Compiler, Platform, Source, Stream, cache_folder, emulated};

use crate::bench::{Bench, kernel, on_stand_in, skip};

/// Not a test, but the other tests' child: prints the answer to the question in its environment.
#[test]
#[ignore = "the other tests run it"]
fn answer() {
    let Ok(question) = env::var("QUESTION") else { return };
    let text = kernel("u32", "b[i] = 1;");
    let source = Source::new(&text, "test");
    let open = |platform| {
        let probed = warploom_driver::probe(platform).and_then(|devices| devices[0].compiler.clone());
        probed.and_then(|_| warploom_driver::open(platform, 0)).map(|driver| driver.properties().name.clone())
    };
    let cached = |cached| format!("cached: {cached}");
    let answer = match question.as_str() {
        "cuda" => open(Platform::Cuda),
        "hip" => open(Platform::Hip),
        "two devices" => {
            let benches = [1, 0, 1].map(|ordinal| Bench::new(warploom_driver::open(Platform::Hip, ordinal).unwrap()));
            let results = benches.each_ref().map(|bench| (bench.name(), bench.run(&text, [1, 2], &[], &[0_u32; 2])));
            Ok(format!("{results:?}, {}", warploom_driver::open(Platform::Hip, 2).err().unwrap()))
        }
        "reuse" => warploom_driver::open(Platform::Hip, 0).and_then(|driver| {
            // SAFETY: the null stream is always live, and nothing uses the memory.
            let reuse = |bytes| unsafe { driver.free(driver.allocate(bytes, Stream::NULL)?, Stream::NULL) };
            reuse(512).and_then(|()| reuse(1024)).map(|()| "reused".to_owned())
        }),
        "folder" => Ok(format!("{:?}", cache_folder())),
        "emulated" => {
            emulated::open(emulated::Options::new(32, 1)).and_then(|it| Ok(cached(it.compile(&source)?.cached)))
        }
        architecture => Compiler::find(architecture).and_then(|it| Ok(cached(it.compile(&source)?.cached))),
    };
    println!("\nanswer: {}", answer.unwrap_or_else(|error| error.to_string()));
}

fn ask(question: &str, variables: &[(&str, &str)]) -> String {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["discovery::answer", "--ignored", "--nocapture"])
        .env("QUESTION", question)
        .envs(variables.iter().copied());
    let run = child.output().unwrap();
    assert!(run.status.success(), "{run:?}");
    String::from_utf8(run.stdout).unwrap().lines().find_map(|line| line.strip_prefix("answer: ")).unwrap().to_owned()
}

#[test]
fn a_missing_or_broken_library_is_named_with_a_cure() {
    let folder = tempfile::tempdir().unwrap();
    let garbage = folder.path().join("garbage.so");
    fs::write(&garbage, "this is no library").unwrap();
    let cases = [
        ("cuda", "WARPLOOM_CUDA", "nvidia-smi"),
        ("hip", "WARPLOOM_HIP", "install ROCm"),
        ("sm_90", "WARPLOOM_NVRTC", "WARPLOOM_NVRTC to"),
        ("gfx90a", "WARPLOOM_HIPRTC", "install ROCm"),
    ];
    for (question, variable, cure) in cases {
        for path in [folder.path(), &garbage, &folder.path().join("missing")].map(|path| path.to_str().unwrap()) {
            let answer = ask(question, &[(variable, path)]);
            assert!(answer.contains("is unusable") && answer.contains(path) && answer.contains(cure), "{answer}");
        }
    }
    assert!(ask("emulated", &[("WARPLOOM_CXX", "/missing/c++")]).contains("emulated is unusable"));
}

#[test]
fn a_library_without_the_functions_is_refused_by_name() {
    let Ok(compiler) = Compiler::find("sm_90").inspect_err(skip) else { return };
    let answer = ask("hip", &[("WARPLOOM_HIP", compiler.path().to_str().unwrap())]);
    assert!(answer.contains("hip is unusable") && answer.contains("hipInit"), "{answer}");
}

#[test]
fn hidden_devices_are_absent_and_not_unusable() {
    let hidden = [("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")];
    assert_eq!(ask("cuda", &hidden), "no cuda device: CUDA_VISIBLE_DEVICES hides them all");
    assert_eq!(ask("hip", &hidden), "no hip device: HIP_VISIBLE_DEVICES hides them all");
}

#[test]
fn a_second_process_hits_the_cache_unless_it_is_damaged_or_off() {
    let found = [
        ("sm_90", Compiler::find("sm_90").map(drop)),
        ("emulated", emulated::open(emulated::Options::new(32, 1)).map(drop)),
    ];
    for (question, _) in found.iter().filter(|(_, found)| found.as_ref().inspect_err(|error| skip(error)).is_ok()) {
        let folder = tempfile::tempdir().unwrap();
        let compile = || ask(question, &[("WARPLOOM_CACHE_DIR", folder.path().to_str().unwrap())]);
        assert_eq!([compile(), compile()], ["cached: false", "cached: true"]);
        for entry in fs::read_dir(folder.path()).unwrap() {
            fs::write(entry.unwrap().path(), "damaged").unwrap();
        }
        assert_eq!([compile(), compile()], ["cached: false", "cached: true"]);
    }
    assert_eq!(ask("folder", &[("WARPLOOM_CACHE_DIR", "off")]), "None");
}

#[test]
fn the_hip_runtime_is_asked_for_each_device_and_believed() {
    if !on_stand_in() {
        return drop(writeln!(io::stderr(), "skipped: this test runs under hip_stand_in/run"));
    }
    assert_eq!(ask("hip", &[]), "HIP stand-in 0");
    assert!(ask("hip", &[("HIP_STAND_IN_DEVICES", "0")]).contains("finds no device"));
    assert_eq!(ask("reuse", &[("HIP_STAND_IN_MEMORY", "1200")]), "reused", "a queued free is waited for");
    assert!(ask("reuse", &[("HIP_STAND_IN_MEMORY", "500")]).starts_with("out of memory: 512 bytes"));
    let [first, second] = [0, 1].map(|ordinal| format!("(\"HIP stand-in {ordinal}\", Ok([1, 1]))"));
    assert_eq!(
        ask("two devices", &[("HIP_STAND_IN_DEVICES", "2")]),
        format!("[{second}, {first}, {second}], no hip device: there is no device 2; the last is 1")
    );
    for (architecture, words) in [("gfx9zz", "does not know gfx9zz"), ("gfx1100", "waves of 64"), ("?", "not an")] {
        let answer = ask("hip", &[("HIP_STAND_IN_ARCHITECTURE", architecture)]);
        assert!(answer.contains("hip is unusable") && answer.contains(words), "{answer}");
    }
}
