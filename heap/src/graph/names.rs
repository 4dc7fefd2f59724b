//! The names of classes. The sampler of `jvm-probe` compiles this file too.

/// The name as Java writes it, less the parts of a lambda's name that differ between runs.
pub(crate) fn binary_name(internal: &str) -> String {
    let element = internal.trim_start_matches('[');
    let dimensions = internal.len() - element.len();
    let element = match element.strip_suffix(';') {
        Some(descriptor) if dimensions > 0 => descriptor.strip_prefix('L').unwrap_or(descriptor),
        _ => element,
    };
    let stable = match element.split_once("$$Lambda") {
        Some((host, _)) => &element[..host.len() + "$$Lambda".len()],
        None => element,
    };
    stable.replace('/', ".") + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    use super::binary_name;

    #[test]
    fn names_read_as_in_java_and_do_not_change_between_runs() {
        assert_eq!(binary_name("java/util/HashMap$Node"), "java.util.HashMap$Node");
        assert_eq!(binary_name("[[Ljava/lang/String;"), "java.lang.String[][]");
        assert_eq!(binary_name("a/B$$Lambda$41+0x0000000800c0"), "a.B$$Lambda");
        assert_eq!(binary_name("a/B$$Lambda/0x00007f"), "a.B$$Lambda");
    }
}
