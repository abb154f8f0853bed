//! Keeps results, models and the ledger. The only SQL.
