"""The run folder, the stored trials and the Optuna study."""
