//! Lists of paths, as git prints them and as shells and editors save them.

use bstr::ByteSlice;

/// One path a line, in quotes or not, or with a NUL after each.
pub fn listed_paths(list: &[u8]) -> Vec<String> {
    let (list, ..) = encoding_rs::UTF_8.decode(list);
    if list.contains('\0') {
        return list
            .split('\0')
            .filter(|path| !path.is_empty())
            .map(String::from)
            .collect();
    }
    let lines = list
        .split(['\r', '\n'])
        .map(str::trim_ascii)
        .filter(|line| !line.is_empty());
    let unquoted = lines.map(|line| match gix_quote::ansi_c::undo(line.into()) {
        Ok((path, _)) if line.starts_with('"') => path.to_str_lossy().into_owned(),
        _ => line.replace('\\', "/"),
    });
    unquoted.collect()
}
