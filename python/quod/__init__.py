"""What the wheel holds beside the `quod` binary: a tool-info module for BenchExec."""
