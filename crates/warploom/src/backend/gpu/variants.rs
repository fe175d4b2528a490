//! The compiled forms of one kernel instance, each for a device and for what it may assume of its arguments.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrayvec::ArrayVec;
use warploom_codegen::Site;
use warploom_codegen::skeleton::{self, LeafKind, Mapping, hint};
use warploom_driver::{Kernel, Source};

use super::Generate;
use crate::Result;
use crate::launch::Call;
use crate::parameter::MAX_LEAVES;
use crate::stream::Effects;
use crate::sync::{Chain, lock};

/// How many variants with baked constants an instance gets on one device. Later values are passed at run time.
const MAX_BAKED: usize = 32;
/// The most bytes of constants in one kernel.
const CONSTANT_BYTES: usize = 64;

/// Everything that a variant's source depends on, besides its instance. Extents are never part of it.
#[derive(Clone, PartialEq)]
pub(super) struct Key {
    device: u64,
    pub options: u32,
    pub mapping: Mapping,
    pub hints: ArrayVec<u8, MAX_LEAVES>,
    pub constants: ArrayVec<u8, CONSTANT_BYTES>,
}

impl Key {
    pub fn new(device: u64, mapping: Mapping) -> Self {
        Self { device, options: 0, mapping, hints: ArrayVec::new(), constants: ArrayVec::new() }
    }
}

/// A kernel that is ready to launch. It is never freed, so a fault or print can name it by address.
pub(crate) struct Variant {
    key: Key,
    pub name: &'static str,
    pub entry: String,
    pub source: String,
    pub sites: Vec<Site>,
    pub effects: Effects,
    pub kernel: Kernel,
}

pub(crate) struct Variants {
    compiled: Chain<Variant>,
    /// How many have constants, on all devices together.
    baked: AtomicUsize,
    compiling: Mutex<()>,
}

impl Default for Variants {
    fn default() -> Self {
        Self { compiled: Chain::new(), baked: AtomicUsize::new(0), compiling: Mutex::new(()) }
    }
}

impl Variants {
    pub(super) fn get(
        &'static self,
        call: &Call<'_, '_>,
        key: &mut Key,
        generate: Generate<'_>,
    ) -> Result<&'static Variant> {
        if let Some(variant) = self.find(key) {
            return Ok(variant);
        }
        if !key.constants.is_empty() && self.is_full(key.device) {
            key.constants.clear();
            for (hint, leaf) in key.hints.iter_mut().zip(&call.instance.leaves) {
                if matches!(leaf.kind, LeafKind::Value(_)) {
                    *hint &= !hint::CONSTANT;
                }
            }
            return self.get(call, key, generate);
        }
        self.compile(call, key, generate)
    }

    fn find(&'static self, key: &Key) -> Option<&'static Variant> {
        self.compiled.iter().find(|variant| variant.key == *key)
    }

    fn is_full(&self, device: u64) -> bool {
        let is_baked_here = |variant: &&Variant| variant.key.device == device && !variant.key.constants.is_empty();
        self.baked.load(Ordering::Relaxed) >= MAX_BAKED
            && self.compiled.iter().filter(is_baked_here).count() >= MAX_BAKED
    }

    #[cold]
    fn compile(&'static self, call: &Call<'_, '_>, key: &Key, generate: Generate<'_>) -> Result<&'static Variant> {
        let _compiling = lock(&self.compiling);
        if let Some(variant) = self.find(key) {
            return Ok(variant);
        }
        let (instance, gpu) = (call.instance, call.stream.device().gpu().expect("a key is for a GPU"));
        let description = skeleton::Kernel {
            name: instance.name,
            body: &instance.program,
            index: instance.index,
            leaves: &instance.leaves,
            hints: &key.hints,
            constants: &key.constants,
            mapping: key.mapping,
        };
        let skeleton::Generated { entry, source } = generate(&description, &instance.helpers);
        let kernel = gpu.driver.compile(&Source { text: &source.text, entry: &entry, contract: instance.contract })?;
        self.baked.fetch_add(usize::from(!key.constants.is_empty()), Ordering::Relaxed);
        let (name, effects) = (instance.name, instance.effects);
        Ok(self.compiled.push(Variant {
            key: key.clone(),
            name,
            entry,
            source: source.text,
            sites: source.sites,
            effects,
            kernel,
        }))
    }
}
