"""What stops a worker from touching anything but its own scratch folder, on Linux."""
