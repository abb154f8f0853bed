//! The impact of each changelist in a run of them, on its own graph.
