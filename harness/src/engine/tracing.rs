//! Repeats the suspects' work with each allocation noted. Each batch's objects carry its number,
//! so that one dump serves them all.

use std::collections::BTreeSet;

use super::Engine;
use crate::evidence::GaugeId;
use crate::judge::Batch;
use crate::sensors::{Trace, telling_classes};
use crate::{Halt, Tracer};

/// No object is this large, so nothing is noted between two batches.
const NO_OBJECT: u64 = u64::MAX >> 1;

impl Engine<'_> {
    pub(super) fn trace(&mut self, traces: Vec<(GaugeId, Batch, u64)>) -> Result<(), Halt> {
        let Some(tracer) = self.harness.tracer else { return Ok(()) };
        let sampling = match tracer.sampler.start(NO_OBJECT) {
            Err(error @ jvm_probe::Error::Sampler(_)) => {
                let lack = "findings name the field, but not the line";
                self.harness.run.notice(format!("{error}; {lack}"));
                self.evidence.terms.can_trace = false;
                return Ok(());
            }
            started => started?,
        };
        let mut batches: Vec<(Batch, u64)> = Vec::new();
        for (_, batch, bytes) in &traces {
            match batches.iter_mut().find(|(own, _)| own.work == batch.work) {
                Some(own) if own.1 > *bytes => *own = (batch.clone(), *bytes),
                Some(_) => {}
                None => batches.push((batch.clone(), *bytes)),
            }
        }
        let mut repetitions = Vec::new();
        for (tag, (batch, bytes)) in (0..).zip(&batches) {
            let classes = self.classes_to_note(&traces, batch);
            let mut begin = || Ok(sampling.tag(tag, *bytes, &classes)?);
            repetitions.push(self.repeat(batch, Some(&mut begin))?);
            sampling.tag(tag, NO_OBJECT, &[])?;
        }
        let (ids, mut noted) = (self.session_ids(), Default::default());
        let census = self.sensors.dump(&mut self.evidence, &ids, || {
            let survivors = sampling.finish()?;
            noted = (survivors.stacks, survivors.tags);
            Ok(survivors.dump)
        })?;
        let (stacks, tags) = noted;
        let trace = Trace { census, stacks, tags, app: tracer.app.loaded()? };
        for (id, batch, _) in traces {
            let tag = batches.iter().position(|(own, _)| own.work == batch.work).unwrap_or(0);
            self.locate(tracer, &trace, (id, batch), (tag as u32, repetitions[tag]))?;
        }
        self.sensors.read(&mut self.evidence)
    }

    /// A first trace notes only the kinds of objects that the dump saw gained. A later one notes all.
    fn classes_to_note(&self, traces: &[(GaugeId, Batch, u64)], batch: &Batch) -> Vec<String> {
        let mut classes = BTreeSet::new();
        for (id, ..) in traces.iter().filter(|(_, own, _)| own.work == batch.work) {
            let gauge = &self.evidence.gauges[*id];
            if gauge.sites.contains_key(&batch.work) {
                return Vec::new();
            }
            classes.extend(telling_classes(gauge.facts.kind, self.sensors.growth(*id)));
        }
        classes.into_iter().collect()
    }

    fn locate(
        &mut self,
        tracer: &Tracer,
        trace: &Trace,
        (id, batch): (GaugeId, Batch),
        (tag, repetitions): (u32, u64),
    ) -> Result<(), Halt> {
        let keepers = self.sensors.keepers(&self.evidence, id);
        let gauge = &mut self.evidence.gauges[id];
        let gain = repetitions as f64 * gauge.course(&batch.work).first().rate().min(1.0);
        let before = gauge.sites.remove(&batch.work).unwrap_or_default();
        let mut site = trace.site(&gauge.facts, &keepers, (tag, gain as u64), before);
        tracer.map_to_sources(site.made_at.iter_mut().chain(&mut site.first_frames))?;
        gauge.sites.insert(batch.work, site);
        Ok(())
    }
}
