//! Greedy selection of boxes by score, which every form of non-max suppression shares.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use tare_ops_kit::*;

pub type Corners = [f32; 4];

#[derive(Clone, Copy)]
pub struct Rule {
    pub most: usize,
    /// A box is dropped if it overlaps a chosen one by more than this, unless `sigma` is positive.
    pub overlap: f32,
    /// A box needs a score above this.
    pub score: f32,
    /// If positive, overlaps lower a box's score by a Gaussian of this variance.
    pub sigma: f32,
    /// Rounds to the type of the scores.
    pub round: fn(f32) -> f32,
}

#[derive(Clone, Copy)]
pub struct Chosen {
    pub index: usize,
    pub score: f32,
    pub corners: Corners,
}

/// The greatest has the highest score, and then the lowest index. No score is NaN.
#[derive(PartialEq)]
struct Candidate {
    score: f32,
    index: usize,
    /// How many of the chosen boxes the score accounts for.
    compared: usize,
}

impl Eq for Candidate {}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_score = self.score.partial_cmp(&other.score).unwrap_or(Ordering::Equal);
        by_score.then(other.index.cmp(&self.index))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Intersection over union. Either pair of opposite corners may give a box.
fn overlap(a: Corners, b: Corners) -> f32 {
    let ordered = |[y1, x1, y2, x2]: Corners| [y1.min(y2), x1.min(x2), y1.max(y2), x1.max(x2)];
    let area = |[y1, x1, y2, x2]: Corners| (y2 - y1).max(0.0) * (x2 - x1).max(0.0);
    let (a, b) = (ordered(a), ordered(b));
    if area(a) <= 0.0 || area(b) <= 0.0 {
        return 0.0;
    }
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(a) + area(b) - shared)
}

impl Rule {
    pub fn hard(most: usize, overlap: f32, score: f32) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&overlap), "iou_threshold is {overlap}, not in [0, 1]");
        Ok(Self { most, overlap, score, sigma: 0.0, round: |score| score })
    }

    /// Chooses among boxes, the best first.
    pub fn choose(
        &self,
        ctx: &Ctx<'_>,
        scores: impl ExactSizeIterator<Item = f32>,
        corners: &dyn Fn(usize) -> Corners,
    ) -> Result<ChargedVec<Chosen>> {
        let _charge = ctx.purse().charge(scores.len() * size_of::<Candidate>(), &"box scores")?;
        let mut candidates = Vec::with_capacity(scores.len());
        let passing = scores.enumerate().filter(|&(_, score)| score > self.score);
        candidates.extend(passing.map(|(index, score)| Candidate { score, index, compared: 0 }));
        let mut queue = BinaryHeap::from(candidates);
        let mut chosen = ChargedVec::new(ctx.purse(), "chosen boxes");
        while chosen.len() < self.most
            && let Some(Candidate { score, index, compared }) = queue.pop()
        {
            ctx.cancel().check()?;
            let corners = corners(index);
            match self.rescore(score, corners, &chosen[compared..]) {
                Some(left) if left == score => chosen.push(Chosen { index, score, corners })?,
                Some(score) => queue.push(Candidate { score, index, compared: chosen.len() }),
                None => {}
            }
        }
        Ok(chosen)
    }

    /// The score that `rivals` leave a box, if it stays in the running.
    fn rescore(&self, score: f32, corners: Corners, rivals: &[Chosen]) -> Option<f32> {
        // Boxes that overlap tend to score alike, so the latest rival is the likeliest to win.
        let round = self.round;
        let mut overlaps = rivals.iter().rev().map(|rival| round(overlap(corners, rival.corners)));
        if self.sigma <= 0.0 {
            return overlaps.all(|overlap| overlap <= self.overlap).then_some(score);
        }
        let scale = round(-0.5 / self.sigma);
        overlaps.try_fold(score, |score, overlap| {
            let weight = round(round(round(scale * overlap) * overlap).exp());
            Some(round(score * weight)).filter(|&score| score > self.score)
        })
    }
}
