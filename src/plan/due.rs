//! See `milestone`.
