//! What a launch of teams must satisfy, on every device, before anything runs.

use super::{Call, Kernel, Launch};
use crate::parameter::Role;
use crate::{Policy, Result};

/// The threads of a team that asks for nothing else.
const DEFAULT_THREADS: usize = 256;

impl<K: Kernel, P: Policy> Launch<K, P> {
    /// Sets how many threads each [`Team`](crate::Team) has on a GPU, rounded up to whole waves. The default is 256, or
    /// the number of its [`Private`](crate::Private) items. A policy has no say in it, and only caps the grid.
    #[inline]
    pub fn team_size(self, threads: usize) -> Self {
        Self { team_size: Some(threads), ..self }
    }
}

impl Call<'_, '_> {
    /// Checks that teams and tiles go together, and settles the team's size.
    #[inline]
    pub(super) fn check_team(&mut self) -> Result<()> {
        let tiles = self.arguments.sharing.tiles;
        match self.instance.program.team {
            Some(items) => self.size_team(items),
            None if tiles != 0 => {
                let reason = format_args!("is a tile, so the kernel's `#[index]` must be a `Team`");
                Err(self.instance.blame(tiles.trailing_zeros() as usize, reason))
            }
            None if self.team_size.is_some() => {
                Err(self.instance.refusal(format_args!("it is given a team size, but its `#[index]` is not a `Team`")))
            }
            None => Ok(()),
        }
    }

    fn size_team(&mut self, items: usize) -> Result<()> {
        let (instance, device, sharing) = (self.instance, self.stream.device(), &self.arguments.sharing);
        for (leaf, operand) in self.arguments.operands.iter().enumerate() {
            if matches!(operand.role, Role::Follows(follower) if follower.writes) && sharing.tiles >> leaf & 1 == 0 {
                let reason = format_args!("would be written by every thread of a team; take it as a `Tile`");
                return Err(instance.blame(leaf, reason));
            }
        }
        let limits = device.limits();
        let (wave, most) = (limits.wave_width as usize, limits.max_block as usize);
        let largest = most - most % wave;
        let threads = self.team_size.unwrap_or(if items > 0 { items } else { DEFAULT_THREADS.min(largest) });
        if !(1..=largest).contains(&threads) {
            let reason = format_args!("a team of {threads} threads cannot run on {device}, which takes 1 to {largest}");
            return Err(instance.refusal(reason));
        } else if threads < items {
            return Err(instance.refusal(format_args!("it has {items} private items, but a team of {threads} threads")));
        }
        self.team_size = Some(threads.next_multiple_of(wave));
        self.check_scratch(limits.max_scratch_bytes)
    }

    /// Refuses scratch tiles that take more than `room` bytes together.
    pub(crate) fn check_scratch(&self, room: u32) -> Result<()> {
        let (bytes, device) = (self.arguments.sharing.scratch_bytes, self.stream.device());
        if bytes > room as usize {
            let reason = format_args!("its scratch takes {bytes} bytes, but a team on {device} has room for {room}");
            return Err(self.instance.refusal(reason));
        }
        Ok(())
    }
}
