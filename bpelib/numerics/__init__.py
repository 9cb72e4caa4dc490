"""The numerical tools that every exact answer rests on. They know no statistics."""
