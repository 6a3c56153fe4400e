"""The one place that writes to an environment."""
