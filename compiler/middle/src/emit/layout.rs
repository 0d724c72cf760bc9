//! Joins the code of blocks into one run, with as few jumps as it can.

use zyn_bytecode::{Instr, Label, SiteId};

use crate::ir::BlockId;

/// A block of up to this many instructions is copied in place of a jump to it. That moves the test of
/// a `while` to its bottom, and saves the jump at the end of a branch inside a loop.
const MOST_COPIED: usize = 6;

/// The code of one block. Until the end, its labels are the numbers of blocks.
#[derive(Default)]
pub struct Piece {
    pub instrs: Vec<Instr>,
    pub sites: Vec<(u32, SiteId)>,
    /// Where control goes if it gets past the last instruction.
    pub next: Option<BlockId>,
}

fn targets(instr: &mut Instr) -> impl Iterator<Item = &mut Label> {
    let (table, last): (&mut [Label], _) = match instr {
        Instr::Jump { target } | Instr::Branch { target, .. } => (&mut [], Some(target)),
        Instr::Switch { targets, otherwise, .. } => (targets, Some(otherwise)),
        _ => (&mut [], None),
    };
    table.iter_mut().chain(last)
}

pub fn lay_out(mut pieces: Vec<Piece>, may_copy: bool) -> (Vec<Instr>, Vec<(u32, SiteId)>) {
    skip_empty(&mut pieces);
    if may_copy {
        copy_short_targets(&mut pieces);
    }
    let order = reachable(&mut pieces);
    let (mut instrs, mut sites, mut starts) = (Vec::new(), Vec::new(), vec![Label(0); pieces.len()]);
    for (position, &id) in order.iter().enumerate() {
        let (mut piece, following) =
            (std::mem::take(&mut pieces[id.index()]), order.get(position + 1).copied());
        if let (Some(Instr::Branch { condition, a, b, target }), Some(next)) =
            (piece.instrs.last_mut(), &mut piece.next)
            && (Some(BlockId(target.0)) == following
                || Some(*next) != following && *next <= id && target.0 > id.0)
        {
            (*condition, *a, *b) = condition.negated(*a, *b);
            std::mem::swap(&mut target.0, &mut next.0);
        }
        starts[id.index()] = Label(instrs.len() as u32);
        sites.extend(piece.sites.iter().map(|&(at, site)| (at + instrs.len() as u32, site)));
        instrs.append(&mut piece.instrs);
        instrs.extend(
            piece
                .next
                .filter(|&next| Some(next) != following)
                .map(|next| Instr::Jump { target: Label(next.0) }),
        );
    }
    instrs.iter_mut().flat_map(targets).for_each(|label| *label = starts[label.0 as usize]);
    (instrs, sites)
}

fn skip_empty(pieces: &mut [Piece]) {
    let mut landing: Vec<BlockId> = (0..pieces.len()).map(BlockId::from_index).collect();
    for (index, piece) in pieces.iter().enumerate().rev() {
        if let (true, Some(next)) = (piece.instrs.is_empty(), piece.next) {
            landing[index] = landing[next.index()];
        }
    }
    for piece in pieces {
        piece.next = piece.next.map(|next| landing[next.index()]);
        piece
            .instrs
            .last_mut()
            .into_iter()
            .flat_map(targets)
            .for_each(|label| label.0 = landing[label.0 as usize].0);
    }
}

fn copy_short_targets(pieces: &mut [Piece]) {
    let order = reachable(pieces);
    for (position, &id) in order.iter().enumerate() {
        let piece = &pieces[id.index()];
        let Some(next) = piece.next.filter(|&next| next != id && order.get(position + 1) != Some(&next))
        else {
            continue;
        };
        let Ok([piece, target]) = pieces.get_disjoint_mut([id.index(), next.index()]) else { continue };
        let ends_in_choice = |piece: &Piece| matches!(piece.instrs.last(), Some(Instr::Branch { .. }));
        // A jump would still be needed after a copy that leads on to one place, or forward to two.
        let saves_jump = match target.instrs.last() {
            Some(Instr::Return { .. }) => true,
            Some(Instr::Switch { targets, .. }) => next < id && targets.len() <= 64,
            Some(Instr::Branch { target: taken, .. }) => {
                next < id || taken.0 <= id.0 || target.next <= Some(id)
            }
            _ => false,
        };
        if saves_jump && target.instrs.len() <= MOST_COPIED && !ends_in_choice(piece) {
            piece.sites.extend(target.sites.iter().map(|&(at, site)| (at + piece.instrs.len() as u32, site)));
            piece.instrs.extend_from_slice(&target.instrs);
            piece.next = target.next;
        }
    }
}

fn reachable(pieces: &mut [Piece]) -> Vec<BlockId> {
    let mut is_reached = vec![false; pieces.len()];
    let mut pending = vec![BlockId(0)];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id.index()], true) {
            let piece = &mut pieces[id.index()];
            pending
                .extend(piece.instrs.last_mut().into_iter().flat_map(targets).map(|label| BlockId(label.0)));
            pending.extend(piece.next);
        }
    }
    (0..pieces.len()).filter(|&index| is_reached[index]).map(BlockId::from_index).collect()
}
