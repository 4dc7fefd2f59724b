//! What the Java agent knows of the app's classes.

use std::collections::HashSet;

use run::Frame;

use crate::counters::request;
use crate::folder::PrivateFolder;
use crate::source_map::SourceMap;
use crate::system::AttachSocket;
use crate::{Counters, Error};

/// Tells the app's own classes from its libraries', as [`Counters`] does. It changes none.
pub struct AppClasses<'a> {
    agent: Counters<'a>,
    list: String,
}

impl<'a> AppClasses<'a> {
    pub(crate) fn connect(
        socket: &'a AttachSocket,
        folder: PrivateFolder,
        packages: &[String],
    ) -> Result<Self, Error> {
        let classes =
            Self { agent: Counters::connect(socket, folder)?, list: request("list", packages) };
        // The first request tells the agent what it is for.
        classes.loaded().map(|_| classes)
    }

    /// The binary names of those that are loaded now.
    pub fn loaded(&self) -> Result<HashSet<String>, Error> {
        Ok(values(&self.agent.answer_to(&self.list)?).map(Into::into).collect())
    }

    /// Gives a frame in generated code, such as a JSP's, the file and line that it was made from.
    pub fn map_to_source(&self, frame: &mut Frame) -> Result<(), Error> {
        let answer = self.agent.answer_to(&format!("map {}", frame.class))?;
        let map = SourceMap::read(&values(&answer).collect::<Vec<_>>());
        if let Some((file, line)) = frame.line.and_then(|line| map.source_of(line)) {
            (frame.file, frame.line) = (Some(file.into()), Some(line));
        }
        Ok(())
    }
}

fn values(answer: &str) -> impl Iterator<Item = &str> {
    answer.lines().filter_map(|line| Some(line.split_once('\t')?.1))
}
