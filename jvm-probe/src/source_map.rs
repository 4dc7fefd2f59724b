//! A class's SMAP (JSR 45), which leads from its lines to those of the JSP that it was made from.

use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct SourceMap {
    files: HashMap<u32, String>,
    ranges: Vec<Range>,
}

/// `count` lines from `source` on become `increment` lines each, from `output` on.
struct Range {
    file: u32,
    source: u32,
    count: u32,
    output: u32,
    increment: u32,
}

impl SourceMap {
    /// Reads the default stratum, which the third line names.
    pub(crate) fn read(lines: &[&str]) -> Self {
        let header = format!("*S {}", lines.get(2).unwrap_or(&""));
        let stratum = lines.iter().skip_while(|&&line| line != header).skip(1);
        let mut stratum = stratum.take_while(|line| !line.starts_with("*S "));
        let (mut map, mut section, mut file) = (Self::default(), "", 0);
        while let Some(&line) = stratum.next() {
            if line.starts_with('*') {
                section = line;
            } else if section == "*F" {
                let entry = line.strip_prefix("+ ").inspect(|_| _ = stratum.next()).unwrap_or(line);
                let named = entry.split_once(' ');
                map.files
                    .extend(named.and_then(|(id, name)| Some((id.parse().ok()?, name.into()))));
            } else if let Some(range) = Range::read(line, file).filter(|_| section == "*L") {
                file = range.file;
                map.ranges.push(range);
            }
        }
        map
    }

    pub(crate) fn source_of(&self, line: u32) -> Option<(&str, u32)> {
        self.ranges.iter().find_map(|range| {
            let index = line.checked_sub(range.output)?.checked_div(range.increment)?;
            let file = self.files.get(&range.file).filter(|_| index < range.count)?;
            Some((file.as_str(), range.source.checked_add(index)?))
        })
    }
}

impl Range {
    /// `SOURCE[#FILE][,COUNT]:OUTPUT[,INCREMENT]`; without a file, it is the last one named.
    fn read(line: &str, last_file: u32) -> Option<Self> {
        fn split(text: &str, separator: char, default: u32) -> Option<(&str, u32)> {
            match text.split_once(separator) {
                Some((first, second)) => Some((first, second.parse().ok()?)),
                None => Some((text, default)),
            }
        }
        let (input, output) = line.split_once(':')?;
        let ((input, count), (output, increment)) = (split(input, ',', 1)?, split(output, ',', 1)?);
        let (source, file) = split(input, '#', last_file)?;
        let (source, output) = (source.parse().ok()?, output.parse().ok()?);
        Some(Self { file, source, count, output, increment })
    }
}

#[cfg(test)]
mod tests {
    use super::SourceMap;

    #[test]
    fn leads_to_the_page_and_to_what_it_includes() {
        let text = "SMAP\na_jsp.java\nJSP\n*S JSP\n*F\n+ 0 a.jsp\nx/a.jsp\n1 top.jspf\n*L\n\
                    3,4:100\n2#1:110,3\n9:120\n*E";
        let map = SourceMap::read(&text.lines().collect::<Vec<_>>());
        assert_eq!(map.source_of(102), Some(("a.jsp", 5)));
        assert_eq!(map.source_of(112), Some(("top.jspf", 2)));
        assert_eq!(map.source_of(120), Some(("top.jspf", 9)));
        assert_eq!(map.source_of(104), None);
    }
}
