"""Tests of the installed product under real systemd, which ./run test-system runs."""
