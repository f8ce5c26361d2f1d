"""From results to final grades: marks by hand, course policy, and the files that go back."""
