"""What a provider's earlier releases show of a break. They are read, and never run."""
