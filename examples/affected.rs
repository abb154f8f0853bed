//! Prints the tests that a change affects: `cargo run --example affected -- FOLDER HEAD~3`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, revisions]: [String; 2] = Vec::from_iter(std::env::args().skip(1))
        .try_into()
        .map_err(|_| "give a folder and a revision")?;
    let selection = tapsel::Selector::new(folder)
        .revisions(&revisions)
        .select()?;
    selection
        .warnings
        .iter()
        .for_each(|warning| eprintln!("warning: {warning}"));
    for test in selection.tests {
        println!(
            "{} is at distance {} from {}",
            test.label, test.distance, test.cause
        );
    }
    Ok(())
}
