//! Finds a mapping's keys in any letter case.

/// The keys that a reader knows, as AMD spells them.
pub(crate) struct Names {
    all: &'static [&'static str],
    /// For each first letter, a bit for each length. Most of a solution's 200 keys are unknown, and stop here.
    lengths: [u32; 32],
}

impl Names {
    /// Each is under 32 bytes long.
    pub const fn new(all: &'static [&'static str]) -> Self {
        let (mut lengths, mut nth) = ([0; 32], 0);
        while nth < all.len() {
            lengths[letter(all[nth].as_bytes()[0])] |= 1 << all[nth].len();
            nth += 1;
        }
        Self { all, lengths }
    }

    #[inline]
    pub fn find(&self, key: &str) -> Option<&'static str> {
        if key.len() >= 32 || self.lengths[letter(*key.as_bytes().first()?)] & 1 << key.len() == 0 {
            return None;
        }
        let find = |is_same: fn(&str, &str) -> bool| self.all.iter().copied().find(|name| is_same(name, key));
        find(str::eq).or_else(|| find(str::eq_ignore_ascii_case))
    }

    /// An unknown key stays as it is.
    #[inline]
    pub fn spell<'a>(&self, key: &'a str) -> &'a str {
        self.find(key).unwrap_or(key)
    }
}

/// The same for both cases.
const fn letter(byte: u8) -> usize {
    byte as usize % 32
}
