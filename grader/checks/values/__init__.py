"""The deterministic kind: values, compared with the solution's on fresh inputs."""
