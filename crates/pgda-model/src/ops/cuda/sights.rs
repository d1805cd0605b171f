//! Which token sees which, as lists on the GPU.

use std::sync::{Arc, OnceLock};

use candle_core::{Device, Result, Tensor};
use pgda_kernels::Visibility;

/// Lists, one after another.
pub(super) struct Lists {
    /// Where each starts, and where the last ends.
    pub starts: Tensor,
    pub items: Tensor,
}

impl Lists {
    /// An item is `numbers` long.
    fn upload<'a>(lists: impl Iterator<Item = &'a [u32]>, numbers: usize, device: &Device) -> Result<Self> {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend_from_slice(list);
            starts.push(u32::try_from(items.len() / numbers)?);
        }
        Ok(Self { starts: Tensor::new(starts, device)?, items: Tensor::new(items, device)? })
    }
}

pub(super) struct Sights {
    pub visibility: Arc<Visibility>,
    /// For each row, the tokens that it sees.
    pub seen: Lists,
    watchers: OnceLock<Lists>,
}

impl Sights {
    pub(super) fn upload(visibility: &Arc<Visibility>, device: &Device) -> Result<Self> {
        let seen = Lists::upload((0..visibility.rows()).map(|row| visibility.seen_by(row)), 1, device)?;
        Ok(Self { visibility: visibility.clone(), seen, watchers: OnceLock::new() })
    }

    /// For each token of a pass with no cache, the rows that see it, each with the place of that in [`Self::seen`].
    pub(super) fn watchers(&self) -> Result<&Lists> {
        if let Some(watchers) = self.watchers.get() {
            return Ok(watchers);
        }
        let rows = self.visibility.rows();
        let sights = (0..rows).flat_map(|row| self.visibility.seen_by(row).iter().map(move |&token| (row, token)));
        let mut watchers = vec![Vec::new(); rows];
        for ((row, token), sight) in sights.zip(0..) {
            watchers[token as usize].extend([row as u32, sight]);
        }
        let watchers = Lists::upload(watchers.iter().map(Vec::as_slice), 2, self.seen.items.device())?;
        Ok(self.watchers.get_or_init(|| watchers))
    }
}
