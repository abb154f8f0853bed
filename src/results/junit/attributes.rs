//! Reads the attributes of a report's tags: names, counts, durations and timestamps.
//!
//! Frameworks write these loosely, so a number or a time that cannot be read counts as absent.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

/// The start of 1971. Frameworks write the start of the calendar, or of 1970, for a test that never started.
const MIN_SECOND: i64 = 365 * 24 * 60 * 60;

/// The result of parsing. Its error does not yet name the file and the line.
pub type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

/// Returns an attribute's text, which is empty if the tag lacks it.
///
/// An entity that the file itself defines is an error, and is never expanded.
pub fn text(tag: &BytesStart, key: &str) -> Parsed<String> {
    let Some(attribute) = tag.try_get_attribute(key)? else {
        return Ok(String::new());
    };
    // Bazel writes a test's name as it is, so an ampersand there starts no entity.
    if !attribute.value.contains(';') {
        return Ok(attribute.value.trim().to_owned());
    }
    let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
    Ok(value.trim().to_owned())
}

/// Refuses a name that had bytes which are not UTF-8, since it would be stored as another test's.
pub fn check_name(name: &str) -> Parsed<()> {
    if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("the name `{name}` is not UTF-8").into());
    }
    Ok(())
}

pub fn count(tag: &BytesStart, key: &str) -> Parsed<Option<usize>> {
    Ok(text(tag, key)?.parse().ok())
}

/// Reads the attribute `time`, which is a duration.
pub fn seconds(tag: &BytesStart) -> Parsed<Option<f64>> {
    let text = text(tag, "time")?;
    let mut seconds = text.parse::<f64>().ok();
    // Java tools group thousands, or write their locale's decimal comma. The last mark starts the fraction.
    if seconds.is_none()
        && let Some((whole, fraction)) = text.rsplit_once(['.', ','])
    {
        let whole = whole.replace(['.', ','], "");
        seconds = format!("{whole}.{fraction}").parse().ok();
    }
    Ok(seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0))
}

/// Reads the attribute `timestamp`. One that names no zone is taken to be in `zone`.
pub fn timestamp(tag: &BytesStart, zone: &TimeZone) -> Parsed<Option<Timestamp>> {
    let text = text(tag, "timestamp")?;
    let time = if let Ok(time) = text.parse::<Timestamp>() {
        Some(time)
    } else if let Ok(local) = text.parse::<DateTime>() {
        zone.to_timestamp(local).ok()
    } else {
        None
    };
    Ok(time.filter(|time| time.as_second() >= MIN_SECOND))
}
