//! Runs the analysis of a kernel on a launch's shapes and values, and remembers the latest answers.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use warploom_codegen::analysis::{self, Survey};
use warploom_codegen::skeleton::hint::{CONSTANT, INDIRECT};

use super::Call;
use crate::MAX_RANK;
use crate::parameter::{Role, hint};
use crate::sync::lock;

/// Enough for the levels of a multigrid cycle, or the faces of a halo.
const REMEMBERED: usize = 32;
/// How many times the price of a survey can double.
const MOST_WASTED: u32 = 10;

/// Which of a launch's value arguments a survey may rely on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Values {
    /// So the answer outlasts a counter of time steps.
    Constants,
    All,
}

/// One instance's.
#[derive(Default)]
pub(crate) struct Surveys(Mutex<Memory>);

#[derive(Default)]
struct Memory {
    /// Each integer among the arguments: its leaf, and its bytes there.
    numbers: Option<Vec<(usize, Range<usize>)>>,
    /// The most recently used first.
    answers: Vec<Answer>,
    /// Points that have run without an answer since the last survey.
    unanswered: usize,
    /// How many surveys of particular values have been made since one was last used again.
    wasted: u32,
}

struct Answer {
    ranges: [Range<i64>; MAX_RANK],
    numbers: Vec<Option<u64>>,
    survey: Arc<Survey>,
}

impl Call<'_, '_> {
    /// What is known of this launch. A new survey is made only once `price` points have gone without one.
    pub(super) fn survey(&self, values: Values, price: usize) -> Option<Arc<Survey>> {
        let (instance, space) = (self.instance, &self.space);
        let Memory { numbers, answers, unanswered, wasted } = &mut *lock(&instance.surveys.0);
        let numbers = numbers.get_or_insert_with(|| {
            let leaves = instance.leaves.iter().enumerate();
            leaves
                .flat_map(|(position, leaf)| analysis::numbers(leaf).into_iter().map(move |bytes| (position, bytes)))
                .collect()
        });
        let numbers = numbers.iter().map(|(leaf, bytes)| self.number(*leaf, bytes.clone(), values));
        let ranges = std::array::from_fn(|axis| {
            space.lower[axis] as i64..space.lower[axis].wrapping_add_unsigned(space.extent[axis]) as i64
        });
        let matches = |answer: &Answer| answer.ranges == ranges && numbers.clone().eq(answer.numbers.iter().copied());
        let particular = u32::from(values == Values::All);
        if let Some(position) = answers.iter().position(matches) {
            answers[..=position].rotate_right(1);
            *wasted *= 1 - particular;
            return Some(answers[0].survey.clone());
        }
        // Values that never come again, such as seeds, are surveyed ever more seldom.
        *unanswered = unanswered.saturating_add(space.count);
        if *unanswered < price << (*wasted * particular) {
            return None;
        }
        (*unanswered, *wasted) = (0, (*wasted + particular).min(MOST_WASTED));

        let numbers: Vec<_> = numbers.collect();
        let (body, index, leaves) = (&instance.program, instance.index, &instance.leaves);
        let launch = analysis::Launch { body, index, leaves, numbers: &numbers, hint: 0, ranges: &ranges };
        let mut survey = analysis::survey(&launch);
        // The checks themselves look at the index, so that question is for the kernel without them.
        let may_merge = survey.in_bounds && space.rank > 1 && survey.neighbours == 0;
        survey.only_addresses =
            may_merge && analysis::survey(&analysis::Launch { hint: hint::PROVEN, ..launch }).only_addresses;
        let survey = Arc::new(survey);
        answers.truncate(REMEMBERED - 1);
        answers.insert(0, Answer { ranges, numbers, survey: survey.clone() });
        Some(survey)
    }

    fn number(&self, leaf: usize, bytes: Range<usize>, values: Values) -> Option<u64> {
        let operand = &self.arguments.operands[leaf];
        let known = match (operand.role, operand.hint) {
            (Role::Value, INDIRECT) => false,
            (Role::Value, hint) => hint == CONSTANT || values == Values::All,
            _ => true,
        };
        let bytes = &self.arguments.bytes()[operand.offset..][bytes];
        known.then(|| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}
