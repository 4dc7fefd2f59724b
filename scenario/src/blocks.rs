//! Which steps belong to a condition or a loop.

use crate::{Action, Step};

/// For each step that opens a block or a branch: the next branch, or the block's end. For each end:
/// the block's first step. The error has the position of a step that does not fit, and why.
pub fn partners(steps: &[Step]) -> Result<Vec<Option<usize>>, (usize, &'static str)> {
    use Action::*;
    let mut partners = vec![None; steps.len()];
    // The first step of each open block, and its latest branch.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let latest = open.last().map(|&(_, branch)| steps[branch].action);
        match (
            step.action,
            latest,
            open.pop_if(|_| matches!(step.action, ElseIf | Else | End | RepeatIf)),
        ) {
            (If | While | Times | ForEach | Do, ..) => open.push((at, at)),
            (ElseIf | Else, Some(If | ElseIf), Some((first, branch))) => {
                partners[branch] = Some(at);
                open.push((first, at));
            }
            (End, Some(If | ElseIf | Else | While | Times | ForEach), Some((first, branch)))
            | (RepeatIf, Some(Do), Some((first, branch))) => {
                (partners[branch], partners[at]) = (Some(at), Some(first));
            }
            (ElseIf | Else | End | RepeatIf, ..) => return Err((at, "belongs to no open block")),
            _ => {}
        }
    }
    open.first().map_or(Ok(partners), |&(first, _)| Err((first, "opens a block that does not end")))
}
