"""The benchmark that ./run bench runs."""
