//! Operations on host values in which all ranks take part.

use std::fmt::Debug;

use mpi::traits::CommunicatorCollectives;
use warploom::{Element, Result};

use super::Link;

impl Link {
    /// Replaces each value by the join of all ranks' values, by recursive doubling.
    ///
    /// MPI's own reductions promise no order. Here every rank evaluates the same tree, with lower ranks on the left.
    pub fn join<T: Element>(&self, values: &mut [T], join: impl Fn(T, T) -> T) -> Result<()> {
        let take_in = |values: &mut [T], peer: usize, is_mutual: bool| {
            let sends = [(peer, &*values)];
            let theirs = self.trade(&sends[..usize::from(is_mutual)], &[(peer, values.len())])?;
            for (own, &their) in values.iter_mut().zip(&theirs[0]) {
                *own = if peer < self.rank { join(their, *own) } else { join(*own, their) };
            }
            Ok::<_, warploom::Error>(())
        };
        // The first ranks pair up, so that a power of two is left.
        let levels = self.size.ilog2();
        let pairs = self.size - (1 << levels);
        let is_paired = self.rank < 2 * pairs;
        if is_paired && self.rank % 2 == 1 {
            self.send(self.rank - 1, values)?;
            return self.receive(self.rank - 1, values);
        } else if is_paired {
            take_in(values, self.rank + 1, false)?;
        }
        let seat = if is_paired { self.rank / 2 } else { self.rank - pairs };
        for other in (0..levels).map(|level| seat ^ (1 << level)) {
            take_in(values, other + other.min(pairs), true)?;
        }
        if is_paired { self.send(self.rank + 1, values) } else { self.check() }
    }

    /// Passes `values` down a binomial tree.
    pub fn broadcast<T: Element>(&self, values: &mut [T], from: usize) -> Result<()> {
        let place = (self.rank + self.size - from) % self.size;
        for step in (0..self.size.next_power_of_two().ilog2()).map(|level| 1 << level) {
            if place < step && place + step < self.size {
                self.send((self.rank + step) % self.size, values)?;
            } else if (step..2 * step).contains(&place) {
                self.receive((self.rank + self.size - step) % self.size, values)?;
            }
        }
        self.check()
    }

    pub fn broadcast_text(&self, text: &str, from: usize) -> Result<String> {
        let (mut length, mut bytes) = ([text.len()], text.as_bytes().to_vec());
        self.broadcast(&mut length, from)?;
        bytes.resize(length[0], 0);
        self.broadcast(&mut bytes, from)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Every rank's `words`, one after another.
    pub fn collect(&self, words: &[usize]) -> Result<Vec<usize>> {
        self.check()?;
        let mut all = vec![0; words.len() * self.size];
        self.messages.all_gather_into(words, &mut all[..]);
        Ok(all)
    }

    /// Sends one slice to each rank, and gives what each rank sent here.
    pub fn deliver<T: Element>(&self, parcels: &[impl AsRef<[T]>]) -> Result<Vec<Vec<T>>> {
        self.check()?;
        let sent: Vec<_> = parcels.iter().map(|parcel| parcel.as_ref().len()).collect();
        let mut counts = vec![0; self.size];
        self.messages.all_to_all_into(&sent[..], &mut counts[..]);
        let sends: Vec<_> = parcels.iter().map(AsRef::as_ref).enumerate().filter(|send| !send.1.is_empty()).collect();
        let receives: Vec<_> = counts.into_iter().enumerate().filter(|&(_, count)| count > 0).collect();
        let mut delivered = vec![Vec::new(); self.size];
        for (&(peer, _), values) in receives.iter().zip(self.trade(&sends, &receives)?) {
            delivered[peer] = values;
        }
        Ok(delivered)
    }

    /// Refuses a `value` that is not rank 0's.
    pub fn check_same(&self, what: &str, value: impl Debug) -> Result<()> {
        let own = format!("{value:?}");
        let first = self.broadcast_text(&own, 0)?;
        if own != first {
            refuse!("all ranks need the same {what}, but rank 0 has {first} and rank {} has {own}", self.rank);
        }
        Ok(())
    }
}
