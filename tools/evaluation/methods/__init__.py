"""The recognition methods that `palmgate evaluate` can measure."""
