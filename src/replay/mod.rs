//! Simulation and metrics, through the same steps as live runs.
