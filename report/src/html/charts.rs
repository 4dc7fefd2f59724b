//! What `web/line-chart.js` draws.

use run::{Finding, Kind, Sample, Verdict};
use serde_json::{Value, json};

use crate::Summary;
use crate::figures::grouped;
use crate::told::capitalized;
use crate::told::growth::units;

const MOST_POINTS: usize = 1_500;
/// A limit that is more times the size would flatten the line.
const FARTHEST_LIMIT: u64 = 20;
const RISING: &str = "A leak goes on rising, and a cache levels off.";

fn series(label: &str, points: impl Iterator<Item = (f64, u64)>) -> Value {
    let mut points: Vec<_> = points.collect();
    // The highest of each stretch, so that no peak is lost.
    let stretches = points.chunks(points.len().div_ceil(MOST_POINTS).max(1));
    points = stretches.filter_map(|all| all.iter().max_by_key(|point| point.1).copied()).collect();
    json!({ "label": label, "points": points })
}

/// The chart, and a caption that says how to read it.
pub(super) fn growth(finding: &Finding) -> Option<minijinja::Value> {
    let ends = [finding.sizes.first()?.0, finding.sizes.last()?.0];
    let what = match finding.objects_per_round {
        // Native memory that has a line is counted in blocks.
        Some(0.0) if finding.kind != Kind::Native || finding.stored_at.is_empty() => "size",
        _ => units(finding.kind).1,
    };
    let mut all = vec![series(what, finding.sizes.iter().map(|&(at, size)| (at as f64, size)))];
    let highest = finding.sizes.iter().map(|&(_, size)| size).max()?;
    let drawn_limit = finding.limit.filter(|&limit| limit / FARTHEST_LIMIT <= highest);
    if let Some(limit) = drawn_limit {
        all.push(series("limit", ends.into_iter().map(|at| (at as f64, limit))));
        all[1]["dashed"] = true.into();
    }
    let chart =
        json!({ "title": capitalized(what), "x": "repetitions", "y": "count", "series": all });
    let caption = match (finding.verdict, finding.rounds_observed) {
        (Verdict::Bounded, _) if has_levelled(&finding.sizes) => {
            "It levels off, which a leak does not.".into()
        }
        (Verdict::Bounded, _) if drawn_limit.is_some() => "It will stop at the dashed line.".into(),
        // A line that only rises would argue against a verdict that rests on something else.
        (Verdict::Bounded | Verdict::Session | Verdict::Data, _) => return None,
        (_, Some(all)) if all > ends[1] => format!(
            "{RISING} This shows {} of the {} repetitions; the others served to find the request.",
            grouped(ends[1] as f64),
            grouped(all as f64)
        ),
        _ => RISING.into(),
    };
    (ends[0] < ends[1]).then(|| minijinja::context! { data => chart.to_string(), caption })
}

fn has_levelled(sizes: &[(u64, u64)]) -> bool {
    let slope = |pair: &[(u64, u64)]| {
        (pair[1].1 as f64 - pair[0].1 as f64) / (pair[1].0 as f64 - pair[0].0 as f64)
    };
    let slopes: Vec<f64> = sizes.windows(2).map(slope).collect();
    matches!(slopes[..], [first, .., last] if last < first * 0.6)
}

pub(super) fn course(summary: &Summary) -> Vec<String> {
    let checkpoints = &summary.checkpoints;
    let is_timed = checkpoints.iter().all(|at| at.seconds.is_some());
    let time = |number: usize| checkpoints[number].seconds.unwrap_or(number as f64 + 1.0);
    let of_checkpoint = |(number, at): (usize, &run::Checkpoint)| {
        let mut sample = Sample::default();
        (sample.seconds, sample.threads, sample.descriptors) =
            (time(number), at.threads, at.descriptors);
        sample
    };
    let measured: Vec<Sample> = checkpoints.iter().enumerate().map(of_checkpoint).collect();
    let live = checkpoints.iter().enumerate().map(|(number, at)| (time(number), at.heap_bytes));
    let samples = if summary.samples.is_empty() { &measured } else { &summary.samples };
    let mut charts = trace(samples);
    if let Some(heap) = charts[0]["series"].as_array_mut() {
        heap.push(series("still needed", live));
    }
    charts.iter_mut().filter(|_| !is_timed).for_each(|chart| chart["x"] = "measurement".into());
    charts.iter().filter(|_| samples.len() > 1).map(Value::to_string).collect()
}

/// The heap, the threads and the descriptors over time, each as a `line-chart` element takes it.
pub fn trace(samples: &[Sample]) -> [Value; 3] {
    let chart = |title, unit, label, figure: fn(&Sample) -> Option<u64>| {
        let points = samples.iter().filter_map(|own| Some((own.seconds, figure(own)?)));
        json!({ "title": title, "x": "time", "y": unit, "series": [series(label, points)] })
    };
    [
        chart("Heap", "bytes", "in use", |own| own.heap_used_bytes),
        chart("Threads", "count", "threads", |own| Some(own.threads)),
        chart("Open files and sockets", "count", "open", |own| Some(own.descriptors)),
    ]
}
