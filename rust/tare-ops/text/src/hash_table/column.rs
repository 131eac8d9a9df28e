//! The keys or the values of a table: rows of a few elements, with all their bytes in one block.

use tare_ops_kit::*;

use crate::elements::Elements;

/// Where a string lies in the block.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    len: u32,
}

pub struct Column {
    bytes: ChargedVec<u8>,
    /// One for each string. Numbers need none.
    spans: ChargedVec<Span>,
    width: Option<usize>,
    row_len: usize,
    /// The bytes of strings that were replaced or removed.
    dead_bytes: usize,
}

impl Column {
    pub fn new(dtype: DType, row_len: usize, purse: &Purse) -> Self {
        let bytes = ChargedVec::new(purse, "a table's contents");
        let spans = ChargedVec::new(purse, "a table's strings");
        Self { bytes, spans, width: dtype.width(), row_len, dead_bytes: 0 }
    }

    pub fn row_len(&self) -> usize {
        self.row_len
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = &[u8]> {
        (row * self.row_len..(row + 1) * self.row_len).map(|index| match self.width {
            Some(width) => &self.bytes[index * width..][..width],
            None => self.string(self.spans[index]),
        })
    }

    #[inline]
    fn string(&self, span: Span) -> &[u8] {
        &self.bytes[span.start as usize..][..span.len as usize]
    }

    /// Makes room for all `rows` of `source`, so that storing them can't fail halfway.
    pub fn reserve(&mut self, source: Elements<'_>, rows: usize) -> Result<()> {
        if self.width.is_none() {
            if self.dead_bytes > self.bytes.len() / 2 + self.spans.len() {
                self.compact()?;
            }
            let fits = u32::try_from(self.bytes.len() + source.total_bytes()).is_ok();
            ensure!(fits, ResourceExhausted, "a table's keys or values would pass 4 GiB of text");
            self.spans.reserve(rows * self.row_len)?;
        }
        self.bytes.reserve(source.total_bytes())
    }

    fn compact(&mut self) -> Result<()> {
        let (live, purse) = (self.bytes.len() - self.dead_bytes, self.bytes.charge().purse());
        let mut kept = ChargedVec::with_capacity(live, purse, "a table's contents")?;
        for span in self.spans.iter_mut() {
            let start = std::mem::replace(&mut span.start, kept.len() as u32);
            kept.extend_from_slice(&self.bytes[start as usize..][..span.len as usize])?;
        }
        (self.bytes, self.dead_bytes) = (kept, 0);
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, source: Elements<'_>, row: usize) -> Result<()> {
        source.row(row, self.row_len).try_for_each(|element| {
            let span = self.append(element)?;
            if self.width.is_none() { self.spans.push(span) } else { Ok(()) }
        })
    }

    #[inline]
    fn append(&mut self, element: &[u8]) -> Result<Span> {
        let span = Span { start: self.bytes.len() as u32, len: element.len() as u32 };
        self.bytes.extend_from_slice(element).map(|()| span)
    }

    pub fn replace(&mut self, own_row: usize, source: Elements<'_>, row: usize) -> Result<()> {
        for (index, element) in (own_row * self.row_len..).zip(source.row(row, self.row_len)) {
            match self.width {
                Some(width) => self.bytes[index * width..][..width].copy_from_slice(element),
                None => {
                    self.dead_bytes += self.spans[index].len as usize;
                    self.spans[index] = self.append(element)?;
                }
            }
        }
        Ok(())
    }

    /// Removes a row, whose place the last one takes.
    pub fn swap_remove(&mut self, row: usize) {
        match self.width {
            Some(width) => swap_remove(&mut self.bytes, row, self.row_len * width),
            None => {
                self.dead_bytes += self.row(row).map(<[u8]>::len).sum::<usize>();
                swap_remove(&mut self.spans, row, self.row_len);
            }
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.spans.shrink_to_fit();
    }
}

fn swap_remove<T: Copy>(items: &mut ChargedVec<T>, row: usize, row_len: usize) {
    let last = items.len() - row_len;
    items.copy_within(last.., row * row_len);
    items.truncate(last);
}
