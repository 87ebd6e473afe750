"""What the end-to-end tests and the benchmark share: servers, a client, the programs and sample data."""
