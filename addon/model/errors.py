"""Apart from the jobs, so that the command can plan a batch without loading numpy."""


class BakeError(RuntimeError):
    """Nothing could be baked, and nothing was changed."""
