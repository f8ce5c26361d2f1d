"""What students receive: a starter repository, with checks that hold no solution."""
