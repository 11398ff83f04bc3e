//! Groups the entries that share bytes of an archive.

use std::iter;
use std::ops::Range;

use super::entry::Entry;

/// Sorts by archive and offset, with the entries that have no body last.
pub fn sort_by_body(entries: &mut [Entry]) {
    entries.sort_unstable_by_key(|entry| (entry.body().is_none(), entry.slot()));
}

/// Splits `entries`, which are in the order of [`sort_by_body`], into groups that share no byte with one
/// another. Each group comes with the range of its archive that it covers.
pub fn group_overlapping_entries<'s, 'a>(
    mut entries: &'s [Entry<'a>],
) -> impl Iterator<Item = (Range<u64>, &'s [Entry<'a>])> {
    iter::from_fn(move || {
        let first = entries.first()?.slot();
        let mut range = first.body();
        let mut count = 1;
        while let Some((archive, body)) = entries.get(count).and_then(Entry::body)
            && archive == first.archive
            && body.start < range.end
        {
            range.end = range.end.max(body.end);
            count += 1;
        }
        Some((range, entries.split_off(..count)?))
    })
}
