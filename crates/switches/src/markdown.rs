//! The marked block of a Markdown file.

use quod_base::{Diagnostic, Source};

const BEGIN: &str = "<!-- quod switches: begin -->";
const END: &str = "<!-- quod switches: end -->";

/// `document` with `block` between its two markers, in its own line endings. Every other byte stays.
/// Markers in a fenced code block do not count.
pub fn with_block(name: &str, document: &[u8], block: &str) -> Result<Vec<u8>, Diagnostic> {
    let (mut markers, mut offset, mut in_fence) = (Vec::new(), 0, false);
    for line in document.split_inclusive(|&byte| byte == b'\n') {
        let plain = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        in_fence ^= plain.starts_with(b"```") || plain.starts_with(b"~~~");
        if let Some(marker) =
            [BEGIN, END].into_iter().find(|marker| !in_fence && marker.as_bytes() == plain)
        {
            markers.push((marker, offset, line));
        }
        offset += line.len();
    }
    let [(BEGIN, start, first), (END, end, _)] = markers[..] else {
        let message = format!("expected one line `{BEGIN}` and, after it, one line `{END}`");
        return Err(match markers.last() {
            Some(last) => Source::new(name, document).error(last.1, message),
            None => Diagnostic::about(name, message),
        });
    };
    let block =
        format!("\n{block}\n").replace('\n', if first.ends_with(b"\r\n") { "\r\n" } else { "\n" });
    Ok([&document[..start + first.len()], block.as_bytes(), &document[end..]].concat())
}
