//! What the Java agent knows of the app's classes.

use std::collections::HashSet;
use std::time::Duration;

use run::Frame;

use crate::agent::{Agent, read_frame, values};
use crate::source_map::SourceMap;
use crate::{Error, Jvm, LineRuns, Structure};

/// Tells the app's own classes from its libraries', as [`Counters`](crate::Counters) does.
pub struct AppClasses<'a> {
    jvm: &'a Jvm,
    agent: Agent,
}

impl<'a> AppClasses<'a> {
    pub(crate) fn new(jvm: &'a Jvm, agent: Agent) -> Self {
        Self { jvm, agent }
    }

    /// The binary names of those that are loaded now.
    pub fn loaded(&self) -> Result<HashSet<String>, Error> {
        Ok(values(&self.agent.answer_to("list")?, "class").map(Into::into).collect())
    }

    /// A checksum of the app's files, and the JVM's arguments, which may hold passwords. `None` if
    /// the files cannot be read.
    pub fn release(&self) -> Result<Option<(String, String)>, Error> {
        let answer = self.agent.answer_to("release")?;
        let text = |key| values(&answer, key).next().map(String::from);
        Ok(text("files").zip(text("arguments")))
    }

    /// An OpenAPI spec in JSON of the routes of the app under `path`: those of Spring MVC and
    /// WebFlux, JAX-RS and servlets.
    ///
    /// What the app has registered with its frameworks takes a pause for one pass over the heap.
    /// Where the [`Sampler`](crate::Sampler) cannot be loaded, only annotations are read.
    pub fn routes(&self, path: &str) -> Result<String, Error> {
        if let Some(class) = values(&self.agent.answer_to("registries")?, "class").next() {
            let _ = self.jvm.sampler().and_then(|sampler| sampler.lend_instances_to(class));
        }
        let path = path.split_whitespace().next().filter(|own| own.starts_with('/'));
        let answer = self.agent.answer_to(&format!("routes {}", path.unwrap_or("/")))?;
        Ok(values(&answer, "spec").collect())
    }

    /// The method and the path of some requests that run these frames, of which the first is the
    /// innermost. It waits no longer than `time` for them. That frame's class and the server's
    /// are changed meanwhile.
    ///
    /// It sees the requests of servlet containers and of the JDK's own server, on their own thread.
    pub fn requests_that_run(
        &self,
        frames: &[Frame],
        time: Duration,
    ) -> Result<Vec<String>, Error> {
        let describe = |frame: &Frame| {
            // The line of a JSP is not that of its class.
            let line = frame.line.filter(|_| !frame.class.ends_with("_jsp")).unwrap_or(0);
            format!("{}:{}:{line}", frame.class, frame.method)
        };
        let frames: Vec<String> = frames.iter().map(describe).collect();
        if frames.is_empty() || frames.iter().any(|own| own.contains(char::is_whitespace)) {
            return Ok(Vec::new());
        }
        let request = format!("requests {} {}", time.as_millis(), frames.join(" "));
        Ok(values(&self.agent.answer_to(&request)?, "request").map(Into::into).collect())
    }

    /// Reads the code that uses `holder`, a field named as `binary.Class.field`, of the app or of a
    /// library. At `depth` 0 the field's own collection, chain, buffer or array grows; from 1 on,
    /// collections nested in it or a `ThreadLocal`'s value do.
    ///
    /// A field that cannot be found or read is [`Bound::Unknown`](crate::Bound::Unknown).
    pub fn structure(&self, holder: &str, depth: u8) -> Result<Structure, Error> {
        if holder.contains(char::is_whitespace) {
            return Ok(Structure::default());
        }
        Ok(Structure::read(&self.agent.answer_to(&format!("structure {holder} {depth}"))?))
    }

    /// From now on, notes when the stores and removals of the last [`Self::structure`] run. Gives
    /// those for which that can be done. Their classes are changed until this is dropped.
    pub fn follow_last_structure(&self) -> Result<Vec<Frame>, Error> {
        Ok(values(&self.agent.answer_to("follow")?, "followed").filter_map(read_frame).collect())
    }

    /// The followed lines that have run since the last call.
    pub fn take_line_runs(&self) -> Result<Vec<LineRuns>, Error> {
        Ok(LineRuns::read(&self.agent.answer_to("runs")?))
    }

    /// Gives a frame in generated code, such as a JSP's, the file and line that it was made from.
    pub fn map_to_source(&self, frame: &mut Frame) -> Result<(), Error> {
        let answer = self.agent.answer_to(&format!("map {}", frame.class))?;
        let map = SourceMap::read(&values(&answer, "line").collect::<Vec<_>>());
        if let Some((file, line)) = frame.line.and_then(|line| map.source_of(line)) {
            (frame.file, frame.line) = (Some(file.into()), Some(line));
        }
        Ok(())
    }
}
