//! Reads lists of paths, as git prints them and as shells and editors save them.
//!
//! `--files -` takes such a list. It may have a byte order mark, any line ending, git's quoting or
//! the backslashes of Windows.

use bstr::ByteSlice;

/// Splits a list that has one path a line, in quotes or not, or a NUL after each path.
///
/// The paths are as the user wrote them, so they may be absolute or hold `..`.
pub fn listed_paths(list: &[u8]) -> Vec<String> {
    let (list, ..) = encoding_rs::UTF_8.decode(list);
    if list.contains('\0') {
        let paths = list.split('\0').filter(|path| !path.is_empty());
        return paths.map(String::from).collect();
    }
    let lines = list.split(['\r', '\n']).map(str::trim_ascii);
    lines
        .filter(|line| !line.is_empty())
        .map(path_on_line)
        .collect()
}

/// Undoes git's quoting. In a line without quotes, a backslash is a separator.
fn path_on_line(line: &str) -> String {
    if line.starts_with('"')
        && let Ok((path, _length)) = gix_quote::ansi_c::undo(line.into())
    {
        return path.to_str_lossy().into_owned();
    }
    line.replace('\\', "/")
}
