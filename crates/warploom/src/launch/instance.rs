//! What is worked out once for each instance of a kernel, and found again without hashing or locking.

use std::fmt;

use warploom_codegen::skeleton::{self, Leaf, Path};
use warploom_codegen::{Function, Program};

use super::Body;
use super::surveys::Surveys;
use crate::backend::{cpu, gpu};
use crate::parameter::{Arguments, FromPoint, Parameter};
use crate::stream::Effects;
use crate::sync::Chain;
use crate::{Error, Result};

/// Translates a kernel and lists its leaves. Its address identifies the instance.
pub(crate) type Describe = fn(&Definition) -> Result<(Program, Vec<Leaf>)>;

/// The trees of the functions that a pattern runs besides the kernel. Its address identifies the pattern.
pub(crate) type Helpers = fn() -> Vec<fn() -> Function>;

/// The static that each kernel has, shared by its generic instances.
pub struct Definition {
    name: &'static str,
    parameters: &'static [&'static str],
    index: Option<usize>,
    contract: bool,
    /// A function can have several addresses, which only costs a duplicate here.
    instances: Chain<((usize, usize), Result<Instance>)>,
}

impl Definition {
    /// `index` is the position of the `#[index]` among `parameters`.
    pub const fn new(
        name: &'static str,
        parameters: &'static [&'static str],
        index: Option<usize>,
        contract: bool,
    ) -> Self {
        Self { name, parameters, index, contract, instances: Chain::new() }
    }

    #[inline(always)]
    pub(crate) fn instance(&'static self, describe: Describe, helpers: Helpers) -> Result<&'static Instance> {
        match self.find(describe, helpers) {
            Some(Ok(instance)) => Ok(instance),
            _ => self.add(describe, helpers),
        }
    }

    #[inline(always)]
    fn find(&self, describe: Describe, helpers: Helpers) -> Option<&Result<Instance>> {
        self.instances.iter().find(|entry| entry.0 == (describe as usize, helpers as usize)).map(|entry| &entry.1)
    }

    #[cold]
    fn add(&'static self, describe: Describe, helpers: Helpers) -> Result<&'static Instance> {
        let key = (describe as usize, helpers as usize);
        let add = || &self.instances.push((key, Instance::new(self, describe, helpers))).1;
        self.find(describe, helpers).unwrap_or_else(add).as_ref().map_err(Error::clone)
    }
}

/// A kernel with its generics, kinds of parameter and pattern fixed.
pub(crate) struct Instance {
    pub name: &'static str,
    pub index: Option<usize>,
    /// Whether a GPU may fuse products and sums.
    pub contract: bool,
    pub program: Program,
    pub leaves: Vec<Leaf>,
    pub helpers: Vec<Program>,
    pub effects: Effects,
    /// About how many operations one call is; unknown if it has a loop of unknown length.
    pub work: Option<usize>,
    pub pace: cpu::Pace,
    pub variants: gpu::Variants,
    pub(super) surveys: Surveys,
}

impl Instance {
    #[cold]
    fn new(definition: &Definition, describe: Describe, helpers: Helpers) -> Result<Self> {
        let (program, leaves) = describe(definition)?;
        let helpers = helpers().into_iter().map(translate).collect::<Result<Vec<_>>>()?;
        let any = |test: fn(&Program) -> bool| test(&program) || helpers.iter().any(test);
        Ok(Self {
            name: definition.name,
            index: definition.index,
            contract: definition.contract,
            effects: Effects { faults: any(Program::can_fault), prints: any(Program::prints) },
            work: skeleton::work(&program),
            program,
            leaves,
            helpers,
            pace: cpu::Pace::default(),
            variants: gpu::Variants::default(),
            surveys: Surveys::default(),
        })
    }

    /// Fails if an argument could not be bound.
    #[inline(always)]
    pub fn admit(&self, arguments: &Arguments<'_>) -> Result<()> {
        match arguments.refusal {
            Some((leaf, reason)) => Err(self.blame(leaf, format_args!("{reason}"))),
            None => Ok(()),
        }
    }

    /// An error that names the kernel.
    #[cold]
    pub fn refusal(&self, reason: fmt::Arguments<'_>) -> Error {
        Error::invalid(format!("kernel `{}`: {reason}", self.name))
    }

    /// An error that names the kernel and one of its arguments.
    #[cold]
    pub fn blame(&self, leaf: usize, predicate: fmt::Arguments<'_>) -> Error {
        self.refusal(format_args!("`{}` {predicate}", self.leaves[leaf].path))
    }

    /// Adds the kernel's name to a refusal that lacks it.
    #[cold]
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::Invalid(reason) => self.refusal(format_args!("{reason}")),
            other => other,
        }
    }
}

pub(crate) fn translate(tree: fn() -> Function) -> Result<Program> {
    warploom_codegen::translate(tree).map_err(|error| Error::Language(error.to_string()))
}

/// As [`translate`], for a kernel of which a whole team runs each call.
pub(crate) fn translate_team(tree: fn() -> Function) -> Result<Program> {
    warploom_codegen::translate_team(tree).map_err(|error| Error::Language(error.to_string()))
}

pub(super) fn describe<B: Body, P: Parameter>(definition: &Definition) -> Result<(Program, Vec<Leaf>)> {
    describe_erased(definition, B::tree, B::Index::TEAM, P::describe)
}

fn describe_erased(
    definition: &Definition,
    tree: fn() -> Function,
    team: bool,
    parameters: fn(&[Path], &mut Vec<Leaf>) -> Result<()>,
) -> Result<(Program, Vec<Leaf>)> {
    let named = definition.parameters.iter().enumerate().filter(|(position, _)| Some(*position) != definition.index);
    let mut leaves = Vec::new();
    parameters(&named.map(|(position, name)| Path::new(position, name)).collect::<Vec<_>>(), &mut leaves)?;
    Ok((if team { translate_team(tree) } else { translate(tree) }?, leaves))
}
